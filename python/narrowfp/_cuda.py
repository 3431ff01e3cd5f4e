"""Arrays on an NVIDIA GPU, and the library that works on them there.

Work goes on the current stream of PyTorch or CuPy. Other libraries, such as JAX, keep their streams
to themselves, so a call on their arrays waits for its work before it returns.
"""

import ctypes
import functools
import math
import sys
from typing import Any

import numpy as np

from . import _capi, _dlpack
from ._formats import NUMPY_DTYPES, FormatLike, find_format, name_of
from ._library import UnsupportedError, open_library

#: DLPack's numbers for CUDA's own and managed memory, for the default stream, and for no waiting.
DEVICES = (2, 13)
DEFAULT_STREAM = 1
NO_STREAM = -1

SIGNATURES: _capi.Signatures = {
    f"cuda_{name}": (*_capi.CORE[name], ctypes.c_void_p)
    for name in ("convert", "compare", "matmul")
} | {
    "cuda_largest_finite": (
        _capi.Status,
        ctypes.POINTER(ctypes.c_double),
        _capi.TENSOR,
        ctypes.c_void_p,
    )
}


@functools.cache
def library() -> _capi.Library:
    try:
        return open_library("narrowfp-cuda", SIGNATURES)
    except OSError as error:
        raise UnsupportedError(
            f"this narrowfp cannot use a GPU; install it again with nvcc on PATH: {error}"
        ) from None


def _family_of(array: Any) -> str | None:
    for name, kind in (("torch", "Tensor"), ("cupy", "ndarray")):
        if name in sys.modules and isinstance(array, getattr(sys.modules[name], kind)):
            return name
    return None


class GpuCodes:
    """A GPU array's memory, with the attributes of a NumPy array that describe it."""

    def __init__(self, array: Any) -> None:
        self.array = array
        self.family = _family_of(array)  #: None for a library whose stream we cannot use.
        if self.family == "torch":  # Its __dlpack__ is slow.
            capsule = self.package.to_dlpack(array)
        else:
            capsule = array.__dlpack__(stream=NO_STREAM if self.family else DEFAULT_STREAM)
        self.export = _dlpack.Export(capsule)
        self.address = self.export.address
        self.shape = self.export.shape
        self.itemsize = self.export.item_size
        self.size = math.prod(self.shape)
        self.nbytes = self.size * self.itemsize

    @property
    def package(self) -> Any:
        return sys.modules[self.family] if self.family else self.array.__array_namespace__()

    def current_stream(self) -> int:
        stream = 0
        if self.family == "torch":
            stream = self.package.cuda.current_stream(self.export.device).cuda_stream
        elif self.family == "cupy":
            stream = self.package.cuda.get_current_stream(self.export.device).ptr
        return stream or DEFAULT_STREAM

    @property
    def is_dense(self) -> bool:
        step, strides = self.itemsize, self.export.strides or ()
        for extent, stride in zip(self.shape[::-1], strides[::-1], strict=False):
            if extent > 1 and stride != step:
                return self.size == 0
            step *= extent
        return True

    def dense(self) -> "GpuCodes":
        if self.is_dense:
            return self
        copy = self.empty_beside(self.shape, self.array.dtype)
        copy.array[...] = self.array
        return GpuCodes(copy.array)

    def check_output(self, inputs: "list[GpuCodes]") -> None:
        if not self.family:
            raise TypeError("on a GPU, out must be an array of PyTorch or CuPy")
        end = self.address + self.nbytes
        if not self.is_dense or any(
            max(self.address, codes.address) < min(end, codes.address + codes.nbytes)
            for codes in inputs
        ):
            raise ValueError("on a GPU, out must be contiguous and apart from the input")

    def empty_beside(self, shape: tuple[int, ...], dtype: Any) -> "GpuCodes":
        """Return a new array of the same library, on the same GPU."""
        if self.family == "cupy":
            with self.array.device:
                return GpuCodes(self.package.empty(shape, dtype))
        if self.family == "torch" and isinstance(dtype, np.dtype):
            dtype = getattr(self.package, dtype.type.__name__)
        made = GpuCodes(self.package.empty(shape, dtype=dtype, device=self.array.device))
        if made.itemsize != dtype.itemsize:
            raise TypeError(f"{self.package.__name__} gives no arrays of {dtype}")
        return made

    def deliver(self, dtype: FormatLike | None) -> Any:
        """Return the array, viewed as `dtype` if that is given."""
        if dtype is None:
            return self.array
        package, fmt = self.package, find_format(dtype)
        if fmt.format in NUMPY_DTYPES:
            dtype = getattr(package, NUMPY_DTYPES[fmt.format].name)
        elif isinstance(dtype, str):
            if name_of(fmt) != "bf16" or not hasattr(package, "bfloat16"):
                raise TypeError(f"pass {package.__name__}'s own dtype for {name_of(fmt)}")
            dtype = package.bfloat16
        return self.array.view(dtype)


class Gpu:
    """The functions of `core` that the GPU has, for tensors that `arrays` hold."""

    def __init__(self, arrays: list[GpuCodes]) -> None:
        self._arrays = arrays
        self._stream = arrays[0].current_stream()

    def __getattr__(self, name: str) -> Any:
        return functools.partial(self._call, getattr(library(), f"cuda_{name}"))

    def _call(self, function: Any, *arguments: Any) -> None:
        family = self._arrays[0].family
        strangers = [codes for codes in self._arrays if not family or codes.family != family]
        for codes in strangers:
            codes.array.__dlpack__(stream=self._stream)  # The stream now waits for the array.
        function(*arguments, self._stream)
        # Their libraries know nothing of this stream, and could use their memory too soon.
        if byte := next((codes.address for codes in strangers if codes.size), None):
            probe = _capi.Tensor(find_format("u8").format, data=byte)
            library().cuda_largest_finite(ctypes.c_double(), probe, self._stream)  # It waits.
