"""The lanes of a kernel: convenience variables and commands.

`commands`, `text` and `variables` know only the `model`. There are two targets: `cpu`, narrowfp's
CPU runtime, and `cuda`, an NVIDIA GPU under cuda-gdb.
"""

from typing import Any

import gdb

from .. import gpu
from . import commands
from .cpu.target import CpuTarget
from .cuda.target import CudaTarget


class EitherTarget:
    """cuda-gdb debugs programs for the CPU runtime too."""

    def __init__(self, cpu: CpuTarget) -> None:
        self.cpu = cpu
        self.cuda = CudaTarget(self.is_for_gpu)

    def is_for_gpu(self) -> bool:
        return self.cpu.runtime is None and not self.cpu.stand_in.is_loaded()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.cuda if self.is_for_gpu() else self.cpu, name)


def register() -> None:
    """Add the lane variables and commands to GDB. ROCgdb keeps its own."""
    has_own_variables = gdb.convenience_variable("_lane") is not None
    cpu = CpuTarget(sets_variables=not has_own_variables)
    commands.register(EitherTarget(cpu) if gpu.cuda else cpu)
