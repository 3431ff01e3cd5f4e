"""Makes `threadIdx` known before the program runs, so that a condition can name it.

The runtime's library describes it. Until the program has loaded that, a copy's symbols stand in.
"""

import contextlib
import mmap
import re
from pathlib import Path

import gdb

from .runtime import LIBRARY

COPY = Path(__file__).absolute().parents[6] / "lib" / f"{LIBRARY}.so.0"
# Away from the addresses that the program has before it is relocated.
OFFSET = 1 << 44
POSITION_NAMES = re.compile(r"\b(threadIdx|blockIdx|blockDim|gridDim|warpSize)\b")


def needs_runtime(program: Path) -> bool:
    with program.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        return content.find(LIBRARY.encode(), 0, 1 << 24) >= 0


class StandIn:
    def __init__(self) -> None:
        self.objfile: gdb.Objfile | None = None
        self.address = 0
        self.is_loading = False

    def is_loaded(self) -> bool:
        return self.objfile is not None and self.objfile.is_valid()

    def load(self, program: str | None) -> None:
        if self.is_loaded() or not (program and Path(program).is_file() and COPY.is_file()):
            return
        if needs_runtime(Path(program)):
            self.is_loading = True
            try:
                gdb.execute(f'add-symbol-file "{COPY}" -o {OFFSET:#x}', to_string=True)
            finally:
                self.is_loading = False
            self.objfile = gdb.objfiles()[-1]
            self.address = int(gdb.parse_and_eval("&nfp_debug_event"))

    def give_way(self) -> None:
        """Call when the program has loaded the runtime."""
        if self.is_loaded():
            gdb.execute(f"remove-symbol-file -a {self.address:#x}", to_string=True)
        # Between runs the names are unknown, and GDB 13 then drops such a breakpoint for good.
        for breakpoint in gdb.breakpoints():
            if POSITION_NAMES.search(condition := breakpoint.condition or ""):
                with contextlib.suppress(gdb.error):  # It may name something else that is to come.
                    breakpoint.condition = condition
