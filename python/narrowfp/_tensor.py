"""Codes with their scales: the tensors that no array library has a type for."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from . import _arrays, _capi, _options
from ._arrays import Array, Codes, View
from ._cuda import GpuCodes
from ._formats import Format, FormatLike, code_dtype, find_format, has_blocks, name_of
from ._library import core

F32 = find_format("f32")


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
        self, dtype: FormatLike | None = None, *, out: Array | None = None, threads: int = 0
    ) -> Array:
        """Return the values, as f32 unless `dtype` or `out` says otherwise."""
        options = _options.c_options({"threads": threads})
        return values_of(c_tensor_anywhere(self), self.data, dtype, out, options)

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


def measure(tensor: _capi.Tensor) -> _capi.TensorSize:
    size = _capi.TensorSize()
    core.tensor_measure(size, tensor)
    return size


def shape_of(tensor: _capi.Tensor) -> tuple[int, ...]:
    return tuple(tensor.shape[: tensor.rank])


def _checked_part(tensor: Tensor, member: str, expected: int, size: int) -> Codes | GpuCodes:
    view = _arrays.view_of(getattr(tensor, member))
    is_codes = view.is_integer and not (member == "scales" and expected == F32.format)
    if view.format.format != expected and not is_codes:
        raise TypeError(
            f"{tensor!r} needs {member} in {name_of(core.describe(expected))}, "
            f"not {name_of(view.format)}"
        )
    if view.codes.nbytes != size:
        raise ValueError(f"{tensor!r} needs {size} bytes of {member}, not {view.codes.nbytes}")
    return view.codes


def _checked_parts(tensor: Tensor) -> tuple[_capi.Tensor, dict[str, Codes | GpuCodes]]:
    """Return the description for C, and the arrays that fit it. They may have changed since."""
    fmt = find_format(tensor.format)
    described = _capi.Tensor(
        fmt.format,
        scale_layout=_options.find_choice("scale_layout", tensor.scale_layout),
        global_divides=tensor.global_divides,
        column_blocks=tensor.column_blocks,
        unpacked=tensor.unpacked,
        **_arrays.c_shape(tensor.shape),
    )
    if tensor.global_scale is not None:
        if tensor.format != "nvfp4":
            raise ValueError(f"only nvfp4 has a global_scale; {tensor.format} has none")
        described.global_scale = _options.global_scale(tensor.global_scale)
    if has_blocks(fmt) != (tensor.scales is not None):
        raise ValueError(f"{tensor.format} {'needs' if has_blocks(fmt) else 'has no'} scales")

    size = measure(described)
    parts = {"data": _checked_part(tensor, "data", fmt.element, size.data_bytes)}
    if has_blocks(fmt):
        parts["scales"] = _checked_part(tensor, "scales", fmt.scale, size.scale_bytes)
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


def part_layouts(tensor: _capi.Tensor) -> dict[str, tuple[tuple[int, ...], np.dtype[Any]]]:
    """Return the shape and type of the arrays for `data` and, with blocks, `scales`."""
    fmt, shape, size = core.describe(tensor.format), shape_of(tensor), measure(tensor)
    packed = fmt.bits < 8 and not tensor.unpacked
    layouts = {"data": ((*shape[:-1], size.row_bytes) if packed else shape, code_dtype(fmt))}
    if not has_blocks(fmt):
        return layouts
    if fmt.block_rows == fmt.block_columns == 0:
        scales: tuple[int, ...] = ()
    elif tensor.scale_layout:
        scales = (*shape[:-2], size.scale_bytes // max(1, math.prod(shape[:-2])))
    else:
        scales = (*shape[:-2], size.scale_rows, size.scale_columns)[-max(1, len(shape)) :]
    return layouts | {"scales": (scales, np.dtype("f4" if fmt.scale == F32.format else "u1"))}


def allocate(tensor: _capi.Tensor, beside: _capi.Tensor) -> dict[str, Codes | GpuCodes]:
    """Point a description at new, unwritten arrays, and return them by their members' names."""
    parts = {
        member: _arrays.empty_beside(beside, *layout)
        for member, layout in part_layouts(tensor).items()
    }
    for member, codes in parts.items():
        _arrays.attach(tensor, member, codes)
    return parts


def wrap(tensor: _capi.Tensor, parts: Mapping[str, Codes | GpuCodes], kin: Array) -> Tensor:
    """Return the Tensor that the library wrote into `parts`, in arrays of `kin`'s library."""
    fmt = core.describe(tensor.format)
    has_global = name_of(fmt) == "nvfp4"
    return Tensor(
        name_of(fmt),
        **{member: _arrays.deliver(codes, kin) for member, codes in parts.items()},
        shape=shape_of(tensor),
        global_scale=(tensor.global_scale or 1.0) if has_global else None,
        global_divides=tensor.global_divides,
        scale_layout=core.choice_name(_capi.Choice.SCALE_LAYOUT, tensor.scale_layout).decode(),
        column_blocks=tensor.column_blocks,
        unpacked=tensor.unpacked,
    )


def convert(target: _capi.Tensor, source: _capi.Tensor, options: _capi.Options | None) -> None:
    _arrays.library_for(source, target).convert(target, source, options)


def convert_into(target: View, source: _capi.Tensor, options: _capi.Options | None) -> None:
    """Convert into a caller's array, by way of a new one only if it is strided or is the source."""
    if target.shape != shape_of(source):
        raise ValueError(f"out has shape {target.shape}; expected {shape_of(source)}")
    inputs = _arrays.owners(source)
    if isinstance(target.codes, GpuCodes):
        target.codes.check_output([part for part in inputs if isinstance(part, GpuCodes)])
        convert(_arrays.c_view(target), source, options)
        return
    if not target.codes.flags.writeable:
        raise ValueError("out is read-only")
    overlaps = any(
        isinstance(part, np.ndarray) and np.may_share_memory(part, target.codes) for part in inputs
    )
    if _arrays.is_dense(target.codes) and not overlaps:
        convert(_arrays.c_view(target), source, options)
        return
    staged = np.empty(target.codes.shape, code_dtype(target.format))
    convert(_arrays.c_view(View(staged, target.format, target.packed)), source, options)
    target.codes[...] = staged


def convert_to_codes(
    fmt: Format, source: _capi.Tensor, options: _capi.Options | None
) -> Codes | GpuCodes:
    codes = _arrays.empty_beside(source, shape_of(source), code_dtype(fmt))
    convert(_arrays.c_view(View(codes, fmt)), source, options)
    return codes


def values_of(
    source: _capi.Tensor,
    kin: Array,
    dtype: FormatLike | None,
    out: Array | None,
    options: _capi.Options | None,
) -> Array:
    """Convert to an array of numbers: `out`, or a new one of `dtype`."""
    if out is not None:
        target = _arrays.view_of_output(out)
        if dtype is not None and find_format(dtype).format != target.format.format:
            raise TypeError(f"out holds {name_of(target.format)}, but dtype is {dtype}")
        convert_into(target, source, options)
        return out
    if dtype is None:
        dtype = "f64" if source.format == find_format("f64").format else "f32"
    fmt = find_format(dtype)
    if has_blocks(fmt) or fmt.bits < 8:
        raise TypeError(f"values cannot be given in {name_of(fmt)}; use quantize or encode")
    return _arrays.deliver(convert_to_codes(fmt, source, options), kin, dtype)
