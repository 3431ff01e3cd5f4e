"""Other libraries' arrays, in and out without copies. No other module knows their kinds."""

import ctypes
import math
import sys
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from . import _capi, _cuda, _dlpack
from ._cuda import GpuCodes
from ._formats import NUMPY_DTYPES, Format, FormatLike, code_dtype, find_format, name_of
from ._library import InputError, core
from ._numbers import exact_array
from ._options import unsigned

#: An array of NumPy, ml_dtypes or PyTorch, anything with DLPack or a buffer, or plain numbers.
Array: TypeAlias = Any
Codes: TypeAlias = np.ndarray[Any, np.dtype[Any]]

_INTEGER = int(_capi.Kind.INTEGER)
_ELSEWHERE = "the array is not in the processor's memory or an NVIDIA GPU's; copy it"


@dataclass(slots=True)
class View:
    """An array's own memory as unsigned codes, and what they mean."""

    codes: Codes | GpuCodes
    format: Format
    packed: bool = False  #: Two FP4 codes to a byte, as in torch.float4_e2m1fn_x2.

    @property
    def shape(self) -> tuple[int, ...]:
        if not self.packed:
            return tuple(self.codes.shape)
        *leading, pairs = self.codes.shape or (1,)
        return (*leading, 2 * pairs)

    @property
    def is_integer(self) -> bool:
        return bool(self.format.kind == _INTEGER)


def is_torch(array: Array) -> bool:
    return "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor)


def view_of(array: Array) -> View:
    if type(array) is np.ndarray:
        return _view_numpy(array)
    if is_torch(array):
        return _view_torch(array)
    if isinstance(array, int | list | tuple | range):
        return _view_numpy(exact_array(array))
    if isinstance(array, np.ndarray):
        if np.ma.is_masked(array):
            raise TypeError("the array's mask would be lost; pass its filled() or compressed()")
    elif hasattr(array, "__dlpack__"):
        return _view_dlpack(array)
    return _view_numpy(np.asarray(memoryview(array) if isinstance(array, bytes) else array))


def view_of_output(array: Array) -> View:
    """As `view_of`, but refuse what it would copy, since a result written there would be lost."""
    if type(array) is np.ndarray:
        return _view_numpy(array)
    if not hasattr(array, "__dlpack__"):
        try:
            array = memoryview(array)
        except TypeError:
            raise TypeError(f"out must be an array, not {type(array).__name__}") from None
    elif is_torch(array):
        _announce_write(array)
    return view_of(array)


def _announce_write(tensor: Any) -> None:
    """Keep PyTorch's rules for `out`, without which a gradient would be wrong in silence."""
    torch = sys.modules["torch"]
    if tensor.is_neg():
        raise ValueError("out is a negated view; pass a plain tensor")
    if tensor.requires_grad and torch.is_grad_enabled():
        raise ValueError("out requires grad, and narrowfp records none; use torch.no_grad()")
    if not tensor.is_inference():
        torch.autograd.graph.increment_version(tensor)


def _element_format(dtype: FormatLike) -> Format:
    try:
        return find_format(dtype)
    except InputError:
        raise TypeError(f"narrowfp has no format for arrays of {dtype}") from None


def _view_numpy(array: Codes) -> View:
    # ml_dtypes' arrays refuse both protocols, but have a name and can be viewed.
    fmt = _element_format(array.dtype)
    codes = code_dtype(fmt)
    return View(array.view(codes if array.dtype.isnative else codes.newbyteorder()), fmt)


def _view_torch(tensor: Any) -> View:
    # PyTorch's DLPack is slow, has long lacked FP8, and ignores a pending negation.
    torch, fmt, size = sys.modules["torch"], _element_format(tensor.dtype), tensor.element_size()
    if tensor.layout != torch.strided:
        raise TypeError(f"the tensor's layout is {tensor.layout}; pass its to_dense()")
    plain, packed = tensor.resolve_neg(), fmt.bits == 4
    if packed and plain.ndim > 1 and plain.stride(-1) != 1 and 1 in plain.stride():
        raise ValueError("FP4 pairs must lie along the last axis; undo the tensor's transpose")
    if plain.is_cuda and not torch.version.hip:
        return View(GpuCodes(plain.detach().view(getattr(torch, f"int{8 * size}"))), fmt, packed)
    if not plain.is_cpu:
        raise TypeError(_ELSEWHERE)
    address = plain.data_ptr()
    if address == size * plain.storage_offset():  # Its storage is freed, or it wraps others.
        address = 0
    strides = None if plain.is_contiguous() else tuple(size * step for step in plain.stride())
    return View(borrow(plain, address, tuple(plain.shape), code_dtype(fmt), strides), fmt, packed)


def _view_dlpack(array: Any) -> View:
    device = array.__dlpack_device__()[0]
    if device in _cuda.DEVICES:
        on_gpu = GpuCodes(array)
        return View(on_gpu, _element_format(on_gpu.export.type_name), on_gpu.export.packed)
    if device not in _dlpack.HOST_DEVICES:
        raise TypeError(_ELSEWHERE)
    export = _dlpack.Export(array.__dlpack__())
    fmt = _element_format(export.type_name)
    codes = borrow(export, export.address, export.shape, code_dtype(fmt), export.strides)
    return View(codes, fmt, export.packed)


class _Loan:
    def __init__(self, owner: object, interface: dict[str, Any]) -> None:
        self.owner = owner
        self.__array_interface__ = interface


def borrow(
    owner: object,
    address: int,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    strides: tuple[int, ...] | None = None,
) -> Codes:
    """Return an array over the memory at `address`, which keeps `owner` alive."""
    if math.prod(shape) == 0:
        return np.empty(shape, dtype)
    if not address:
        raise TypeError("the array has no memory of its own; pass the arrays that it wraps")
    interface = {"data": (address, False), "shape": shape, "strides": strides, "typestr": dtype.str}
    return np.asarray(_Loan(owner, interface | {"version": 3}))


def is_dense(codes: Codes) -> bool:
    return codes.flags.c_contiguous and codes.dtype.isnative


def dense(codes: Codes | GpuCodes) -> Codes | GpuCodes:
    """Return the array itself if the library can read it in place, else a copy."""
    if isinstance(codes, GpuCodes):
        return codes.dense()
    return codes if is_dense(codes) else codes.astype(codes.dtype.newbyteorder("="), order="C")


def checked_rank(shape: tuple[int, ...]) -> int:
    if len(shape) > _capi.MAX_RANK:
        raise ValueError(f"a tensor has {len(shape)} dimensions; the limit is {_capi.MAX_RANK}")
    return len(shape)


def checked_shape(shape: Any) -> tuple[int, ...]:
    """Return a shape that a user gave as a tuple of extents."""
    extents = shape if np.ndim(shape) else [shape]
    return tuple(unsigned("an extent of the shape", extent) for extent in extents)


def describe(fmt: Format, shape: tuple[int, ...]) -> _capi.Tensor:
    """Return a struct with no memory yet. Its `arrays` lists those that get attached."""
    tensor = _capi.Tensor(fmt.format, checked_rank(shape), shape)
    tensor.arrays = []
    return tensor


def attach(tensor: _capi.Tensor, member: str, codes: Codes | GpuCodes) -> None:
    """Point `data` or `scales` at a dense array, which then lives as long as the struct."""
    setattr(tensor, member, address_of(codes))
    tensor.arrays.append(codes)


def address_of(codes: Codes | GpuCodes) -> int:
    if isinstance(codes, GpuCodes):
        return codes.address
    try:  # This takes a quarter of the time, but refuses an empty or read-only array.
        return ctypes.addressof(ctypes.c_char.from_buffer(codes))  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return codes.ctypes.data


def library_for(*tensors: _capi.Tensor) -> Any:
    """Return `core`, or its like for the GPU if the tensors are there."""
    on_gpu = [codes for each in tensors for codes in each.arrays if isinstance(codes, GpuCodes)]
    if not on_gpu:
        return core
    if len(on_gpu) < sum(len(tensor.arrays) for tensor in tensors):
        raise TypeError("some of the arrays are on a GPU and some are not; move them to one place")
    return _cuda.Gpu(on_gpu)


def empty_beside(
    kin: Codes | GpuCodes, shape: tuple[int, ...], dtype: np.dtype[Any]
) -> Codes | GpuCodes:
    """Return a new array in the same memory as `kin`."""
    return kin.empty_beside(shape, dtype) if isinstance(kin, GpuCodes) else np.empty(shape, dtype)


def c_view(view: View) -> _capi.Tensor:
    tensor = describe(view.format, view.shape)
    tensor.unpacked = not view.packed
    attach(tensor, "data", dense(view.codes))
    return tensor


def deliver(codes: Codes | GpuCodes, kin: Array, dtype: FormatLike | None = None) -> Array:
    """Return new `codes` as an array of `kin`'s library, viewed as `dtype` if that is given.

    A dtype of PyTorch or ml_dtypes is kept. A name must be of a type that the library has.
    """
    if isinstance(codes, GpuCodes):
        return codes.deliver(dtype)
    if dtype is not None:
        if type(dtype).__module__ == "torch":
            return sys.modules["torch"].from_numpy(codes).view(dtype)
        fmt = find_format(dtype)
        if fmt.format not in NUMPY_DTYPES:
            return _deliver_foreign(codes, kin, dtype)
        codes = codes.view(NUMPY_DTYPES[fmt.format])
    return sys.modules["torch"].from_numpy(codes) if is_torch(kin) else codes


def _deliver_foreign(codes: Codes, kin: Array, dtype: FormatLike) -> Array:
    if not isinstance(dtype, str):
        return codes.view(dtype)
    name = name_of(find_format(dtype))
    if name == "bf16" and is_torch(kin):
        return deliver(codes, kin, sys.modules["torch"].bfloat16)
    raise TypeError(f"NumPy has no type for {name}; pass a dtype of ml_dtypes or PyTorch")
