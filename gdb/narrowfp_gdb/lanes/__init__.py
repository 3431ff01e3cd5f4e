"""The lanes of a kernel: convenience variables and commands.

`commands`, `text` and `variables` know only the `model`. The `cpu` package is the one target so
far: narrowfp's CPU runtime.
"""

import gdb

from . import commands
from .cpu.target import CpuTarget


def register() -> None:
    """Add the lane variables and commands to GDB. ROCgdb keeps its own."""
    has_own_variables = gdb.convenience_variable("_lane") is not None
    commands.register(CpuTarget(sets_variables=not has_own_variables))
