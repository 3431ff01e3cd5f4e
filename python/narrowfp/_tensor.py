"""Codes with their scales: the tensors that no array library has a type for."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from . import _arrays, _capi, _options
from ._arrays import Array, Codes, View
from ._cuda import GpuCodes
from ._formats import Format, FormatLike, find_format, has_blocks, name_of
from ._library import core
from ._parts import Part, parts_of, shape_of
from ._results import values_of

I64, NVFP4 = find_format("i64"), find_format("nvfp4")


@dataclass(frozen=True, eq=False, repr=False)
class Tensor:
    """A tensor of any format, over the arrays that hold it. It is C's nfp_tensor.

    `quantize` and `load` give these. Make one to describe what a kernel wrote:

        Tensor("mxfp4", data, scales, scale_layout="nvidia")

    `shape` counts elements, and by default follows from that of `data`. Codes of fewer than 8 bits
    are packed from the lowest bit, unless `unpacked` gives each a byte.
    """

    format: str
    data: Array
    scales: Array | None = None
    _: KW_ONLY
    shape: tuple[int, ...] = None  # type: ignore[assignment]
    global_scale: float | None = None
    global_divides: bool = False
    scale_layout: str = "row-major"
    column_blocks: bool = False
    unpacked: bool = False

    def __post_init__(self) -> None:
        fmt = find_format(self.format)
        data = _arrays.view_of(self.data)
        unpacked = fmt.bits < 8 and (self.unpacked or not (data.is_integer or data.packed))
        shape = _shape_from(data, fmt, unpacked) if self.shape is None else self.shape
        object.__setattr__(self, "format", name_of(fmt))
        object.__setattr__(self, "unpacked", unpacked)
        object.__setattr__(self, "shape", _arrays.checked_shape(shape))
        _checked_parts(self)

    def dequantize(
        self,
        dtype: FormatLike | None = None,
        *,
        out: Array | None = None,
        threads: int | None = None,
    ) -> Array:
        """Return the values, as f32 unless `dtype` or `out` says otherwise."""
        return values_of(c_tensor_anywhere(self), self.data, dtype, out, threads)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Codes:
        if copy is False:
            raise ValueError(f"the values of {self!r} cannot be had without a copy")
        return np.asarray(values_of(c_tensor(self), None, None, None, None), dtype)

    def __repr__(self) -> str:
        return f"<narrowfp.Tensor {self.format} {list(self.shape)}>"


def _shape_from(data: View, fmt: Format, unpacked: bool) -> tuple[int, ...]:
    bits = 8 if unpacked else fmt.bits
    if data.codes.itemsize * 8 == bits:
        return tuple(data.codes.shape)
    *leading, width = data.codes.shape or (1,)
    return (*leading, width * data.codes.itemsize * 8 // bits)


def _checked_part(tensor: Tensor, member: str, part: Part) -> Codes | GpuCodes:
    view = _arrays.view_of(getattr(tensor, member))
    if view.format.format != part.format.format:
        if not view.is_integer or part.dtype.kind == "f":
            raise TypeError(
                f"{tensor!r} needs {member} in {name_of(part.format)}, not {name_of(view.format)}"
            )
        # A list of codes comes as i64, and its bytes would pass for eight times as many.
        if view.format.format == I64.format and part.dtype.itemsize < 8:
            raise TypeError(f"pass {member} as {part.dtype}, or if packed in words as uint64")
    if view.codes.nbytes != part.nbytes:
        raise ValueError(
            f"{tensor!r} needs {part.nbytes} bytes of {member}, not {view.codes.nbytes}"
        )
    return view.codes


def _check_not_transposed(tensor: Tensor, given: tuple[int, ...], wanted: tuple[int, ...]) -> None:
    if given[-2:] != wanted[-2:] and given[-2:] == wanted[:-3:-1] and 1 not in given[-2:]:
        raise ValueError(f"{tensor!r} needs scales of shape {wanted}, not {given}; transpose them")


def _checked_parts(tensor: Tensor) -> tuple[_capi.Tensor, dict[str, Codes | GpuCodes]]:
    """Return the description for C, and the arrays that fit it. They may have changed since."""
    fmt = find_format(tensor.format)
    described = _arrays.describe(fmt, tensor.shape)
    described.scale_layout = _options.find_choice("scale_layout", tensor.scale_layout)
    described.global_divides = tensor.global_divides
    described.column_blocks, described.unpacked = tensor.column_blocks, tensor.unpacked
    if tensor.global_scale is not None:
        if tensor.format != "nvfp4":
            raise ValueError(f"only nvfp4 has a global_scale; {tensor.format} has none")
        described.global_scale = _options.global_scale(tensor.global_scale)
    if has_blocks(fmt) != (tensor.scales is not None):
        raise ValueError(f"{tensor.format} {'needs' if has_blocks(fmt) else 'has no'} scales")

    wanted = parts_of(described)
    parts = {member: _checked_part(tensor, member, part) for member, part in wanted.items()}
    if has_blocks(fmt) and not described.scale_layout:
        _check_not_transposed(tensor, parts["scales"].shape, wanted["scales"].shape)
    if tensor.unpacked:
        data = parts["data"]
        check_codes(data if isinstance(data, GpuCodes) else data.reshape(-1).view(np.uint8), fmt)
    return described, parts


def check_codes(codes: Codes | GpuCodes, fmt: Format) -> None:
    """Refuse numbers that are no codes, such as packed pairs taken for single ones."""
    if codes.size == 0:
        return
    if isinstance(codes, GpuCodes):
        _check_codes_on_gpu(codes, fmt)
        return
    for extreme in (codes.max(), codes.min()) if codes.dtype.kind == "i" else (codes.max(),):
        if not 0 <= int(extreme) < 2**fmt.bits:
            index = [int(i) for i in np.unravel_index(np.argmax(codes == extreme), codes.shape)]
            hint = "; for packed data, use narrowfp.Tensor" if fmt.bits < 8 else ""
            raise ValueError(
                f"{int(extreme):#x}, at {index}, is no {fmt.bits}-bit code of {name_of(fmt)}{hint}"
            )


def _check_codes_on_gpu(codes: GpuCodes, fmt: Format) -> None:
    if codes.itemsize != 1:
        raise TypeError(f"on a GPU, single codes of {name_of(fmt)} must be bytes")
    if not 0 <= int(codes.array.min()) <= int(codes.array.max()) < 2**fmt.bits:
        raise ValueError(
            f"some bytes are no {fmt.bits}-bit codes of {name_of(fmt)}; "
            "for packed data, use narrowfp.Tensor"
        )


def c_tensor(value: Array | Tensor) -> _capi.Tensor:
    """As `c_tensor_anywhere`, for the functions that only the CPU has."""
    described = c_tensor_anywhere(value)
    if _arrays.library_for(described) is not core:
        raise TypeError("this works in the processor's memory only; copy the array from the GPU")
    return described


def c_tensor_anywhere(value: Array | Tensor) -> _capi.Tensor:
    """Describe any array or Tensor to the library. The struct keeps their memory alive."""
    if not isinstance(value, Tensor):
        return _arrays.c_view(_arrays.view_of(value))
    described, parts = _checked_parts(value)
    for member, codes in parts.items():
        _arrays.attach(described, member, _arrays.dense(codes))
    return described


def kin_of(value: Array | Tensor) -> Array:
    """Return the array whose library a result of `value` should belong to."""
    return value.data if isinstance(value, Tensor) else value


def allocate(tensor: _capi.Tensor, beside: _capi.Tensor) -> dict[str, Codes | GpuCodes]:
    """Point a description at new, unwritten arrays, and return them by their members' names."""
    parts = {}
    for member, part in parts_of(tensor).items():
        parts[member] = _arrays.empty_beside(beside.arrays[0], part.shape, part.dtype)
        _arrays.attach(tensor, member, parts[member])
    return parts


def wrap(tensor: _capi.Tensor, parts: Mapping[str, Codes | GpuCodes], kin: Array) -> Tensor:
    """Return the Tensor that the library wrote into `parts`, in arrays of `kin`'s library."""
    fmt = core.describe(tensor.format)
    made = object.__new__(Tensor)  # The library's own work needs none of the constructor's checks.
    vars(made).update(
        format=name_of(fmt),
        data=_arrays.deliver(parts["data"], kin),
        scales=_arrays.deliver(parts["scales"], kin) if has_blocks(fmt) else None,
        shape=shape_of(tensor),
        global_scale=(tensor.global_scale or 1.0) if fmt.format == NVFP4.format else None,
        global_divides=tensor.global_divides,
        scale_layout=_options.choice_name("scale_layout", tensor.scale_layout),
        column_blocks=tensor.column_blocks,
        unpacked=tensor.unpacked and fmt.bits < 8,
    )
    return made
