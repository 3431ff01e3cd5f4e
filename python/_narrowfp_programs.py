"""The commands that pip installs. Each becomes the real program, in the package's bin/.

This is outside the package so that running one does not import NumPy.
"""

import os
import signal
import sys
from functools import partial
from pathlib import Path


def run(name: str) -> None:
    # Python ignores these two, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = Path(__file__).with_name("narrowfp") / "bin" / name
    if not program.exists():
        print(
            f"{name} was left out of this build; `pip install --verbose` names what it needs",
            file=sys.stderr,
        )
        sys.exit(2)
    os.execv(program, [name, *sys.argv[1:]])


narrowfp = partial(run, "narrowfp")
gdb = partial(run, "narrowfp-gdb")
hipcc = partial(run, "narrowfp-hipcc")
