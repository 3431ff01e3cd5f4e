"""Arrays on an NVIDIA GPU, and the library that works on them there.

Work goes on the current stream of PyTorch or CuPy. Other libraries, such as JAX, keep their streams
to themselves, so a call on their arrays waits for its work before it returns.
"""

import contextlib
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


def _package_of(array: Any) -> Any:
    for name, kind in (("torch", "Tensor"), ("cupy", "ndarray")):
        if name in sys.modules and isinstance(array, getattr(sys.modules[name], kind)):
            return sys.modules[name]
    return None


def _on_device_of(array: Any) -> Any:
    package = _package_of(array)
    if package is None:
        return contextlib.nullcontext()
    return package.cuda.device(array.device) if package.__name__ == "torch" else array.device


def _current_stream(array: Any) -> int | None:
    package = _package_of(array)
    if package is None:
        return None
    if package.__name__ == "torch":
        return int(package.cuda.current_stream(array.device).cuda_stream) or DEFAULT_STREAM
    with array.device:
        return int(package.cuda.get_current_stream().ptr) or DEFAULT_STREAM


class GpuCodes:
    """A GPU array's memory, with the attributes of a NumPy array that describe it."""

    def __init__(self, array: Any) -> None:
        self.array = array
        self.stream = _current_stream(array)
        self.export = self.export_to(DEFAULT_STREAM if self.stream is None else NO_STREAM)
        self.address = self.export.address
        self.shape = self.export.shape
        self.itemsize = self.export.item_size
        self.size = math.prod(self.shape)
        self.nbytes = self.size * self.itemsize

    def export_to(self, stream: int) -> _dlpack.Export:
        """Also make `stream` wait for the work that produces the array."""
        with _on_device_of(self.array):
            return _dlpack.Export(self.array, stream=stream)

    @property
    def is_dense(self) -> bool:
        steps = [self.itemsize * math.prod(self.shape[i + 1 :]) for i in range(len(self.shape))]
        axes = zip(self.shape, self.export.strides or steps, steps, strict=True)
        return self.size == 0 or all(extent == 1 or a == b for extent, a, b in axes)

    def dense(self) -> "GpuCodes":
        if self.is_dense:
            return self
        copy = self.empty_beside(self.shape, self.array.dtype)
        copy.array[...] = self.array
        return GpuCodes(copy.array)

    def check_output(self, inputs: "list[GpuCodes]") -> None:
        if self.stream is None:
            raise TypeError("on a GPU, out must be an array of PyTorch or CuPy")
        end = self.address + self.nbytes
        if not self.is_dense or any(
            max(self.address, codes.address) < min(end, codes.address + codes.nbytes)
            for codes in inputs
        ):
            raise ValueError("on a GPU, out must be contiguous and apart from the input")

    def empty_beside(self, shape: tuple[int, ...], dtype: Any) -> "GpuCodes":
        """Return a new array of the same library, on the same GPU."""
        package = _package_of(self.array) or self.array.__array_namespace__()
        if package.__name__ == "torch" and isinstance(dtype, np.dtype):
            dtype = getattr(package, dtype.name)
        place = {} if package.__name__ == "cupy" else {"device": self.array.device}
        with _on_device_of(self.array):
            made = GpuCodes(package.empty(shape, dtype=dtype, **place))
        if made.itemsize != dtype.itemsize:
            raise TypeError(f"{package.__name__} gives no arrays of {dtype}")
        return made

    def deliver(self, dtype: FormatLike | None) -> Any:
        """Return the array, viewed as `dtype` if that is given."""
        if dtype is None:
            return self.array
        package = _package_of(self.array) or self.array.__array_namespace__()
        fmt = find_format(dtype)
        if fmt.format in NUMPY_DTYPES:
            dtype = getattr(package, np.dtype(NUMPY_DTYPES[fmt.format]).name)
        elif isinstance(dtype, str):
            if name_of(fmt) != "bf16" or not hasattr(package, "bfloat16"):
                raise TypeError(f"pass {package.__name__}'s own dtype for {name_of(fmt)}")
            dtype = package.bfloat16
        return self.array.view(dtype)


class Gpu:
    """The functions of `core` that the GPU has, for tensors that `arrays` hold."""

    def __init__(self, arrays: list[GpuCodes]) -> None:
        self._arrays = arrays
        self._stream = arrays[0].stream or DEFAULT_STREAM

    def __getattr__(self, name: str) -> Any:
        return functools.partial(self._call, getattr(library(), f"cuda_{name}"))

    def _call(self, function: Any, *arguments: Any) -> None:
        strangers = [codes for codes in self._arrays if codes.stream != self._stream]
        for codes in strangers:
            codes.export_to(self._stream)
        function(*arguments, self._stream)
        # Their libraries know nothing of this stream, and could use their memory too soon.
        if byte := next((codes.address for codes in strangers if codes.size), None):
            probe = _capi.Tensor(find_format("u8").format, data=byte)
            library().cuda_largest_finite(ctypes.c_double(), probe, self._stream)  # It waits.
