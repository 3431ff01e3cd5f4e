"""See, convert and check the narrow floats of GPU kernels, bit for bit.

Arrays may be NumPy's, ml_dtypes', PyTorch's, or anything with DLPack or the buffer protocol. Every
number is computed in C, with the GIL released. Arrays on an NVIDIA GPU are worked on there.
"""

from . import testing
from ._compare import Cause, Comparison, compare
from ._compare_checkpoints import CheckpointComparison, compare_checkpoints
from ._convert import decode, encode, quantize
from ._convert_checkpoint import convert_checkpoint
from ._files import load, save
from ._library import Error, core
from ._matmul import matmul, matmul_bound
from ._tensor import Tensor

__version__: str = core.version().decode()
__all__ = [
    "Cause",
    "CheckpointComparison",
    "Comparison",
    "Error",
    "Tensor",
    "compare",
    "compare_checkpoints",
    "convert_checkpoint",
    "decode",
    "encode",
    "load",
    "matmul",
    "matmul_bound",
    "quantize",
    "save",
    "testing",
]
