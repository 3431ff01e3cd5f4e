"""Encoding, decoding and quantising."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _arrays, _results, _tensor
from ._arrays import Array, View
from ._cuda import GpuCodes
from ._formats import NUMPY_DTYPES, Format, FormatLike, code_dtype, find_format, has_blocks, name_of
from ._options import Rounding, c_options, find_choice
from ._parts import shape_of
from ._tensor import Tensor

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _plain_format(fmt: FormatLike, instead: str) -> Format:
    found = find_format(fmt)
    if has_blocks(found):
        raise ValueError(f"{name_of(found)} has scales; use {instead}")
    return found


def encode(
    x: Array | Tensor, fmt: FormatLike, *, out: Array | None = None, **rounding: Unpack[Rounding]
) -> Array:
    """Round each value of `x` once to `fmt`, and return one unsigned code for each.

    `out` holds integers of the codes' width, or has the format's own dtype.
    """
    target = _plain_format(fmt, "quantize")
    source = _tensor.c_tensor_anywhere(x) if isinstance(x, Tensor) else _arrays.view_of(x)
    options = c_options(rounding) if rounding else None
    if out is None:
        codes = _results.convert_to_codes(target, source, options)
        return _arrays.deliver(codes, _tensor.kin_of(x))
    view = _arrays.view_of_output(out)
    holds_codes = view.is_integer and view.codes.itemsize == code_dtype(target).itemsize
    if view.format.format != target.format and not holds_codes:
        raise TypeError(
            f"out holds {name_of(view.format)}; expected {name_of(target)} or {code_dtype(target)}"
        )
    _results.convert_into(View(view.codes, target, view.packed), source, options)
    return out


def view_codes(codes: Array, fmt: Format) -> View:
    """View integers, one for each element, as codes of `fmt`."""
    view = _arrays.view_of(codes)
    if view.format.format == fmt.format:
        if name_of(fmt) == "f64" and view.codes.size and isinstance(codes, int | list | tuple):
            raise TypeError("codes of f64 must be integers from 0 to 2**64 - 1")
        return view
    if not view.is_integer and view.codes.size:
        raise TypeError(f"codes of {name_of(fmt)} must be integers, not {name_of(view.format)}")
    width = code_dtype(fmt).itemsize
    if view.codes.itemsize < width:
        raise TypeError(
            f"codes of {name_of(fmt)} have {fmt.bits} bits, but these are {name_of(view.format)}"
        )
    if isinstance(view.codes, GpuCodes):
        if view.codes.itemsize > width:
            raise TypeError(f"on a GPU, codes of {name_of(fmt)} must be {code_dtype(fmt)}")
        if fmt.bits < 8:
            _tensor.check_codes(view.codes, fmt)
        return View(view.codes, fmt)
    if view.codes.itemsize > width and view.codes.size:
        native = view.codes.astype(view.codes.dtype.newbyteorder("="), copy=False)
        _tensor.check_codes(native.view(NUMPY_DTYPES[view.format.format]), fmt)
    elif fmt.bits < 8:
        _tensor.check_codes(view.codes, fmt)
    return View(view.codes.astype(code_dtype(fmt), copy=False), fmt)


def decode(
    codes: Array,
    fmt: FormatLike | None = None,
    *,
    dtype: FormatLike | None = None,
    out: Array | None = None,
    threads: int | None = None,
) -> Array:
    """Return the value of each code, as f32 unless `dtype` or `out` says otherwise.

    `fmt` may be left out if the array's own dtype is the format. f64 codes give f64.
    """
    if fmt is not None:
        view = view_codes(codes, _plain_format(fmt, "Tensor(...).dequantize()"))
    elif (view := _arrays.view_of(codes)).is_integer:
        raise TypeError(f"an array of {name_of(view.format)} does not say its format; pass fmt")
    return _results.values_of(view, codes, dtype, out, threads)


def quantize(
    x: Array | Tensor,
    fmt: FormatLike,
    *,
    scale_layout: str = "row-major",
    column_blocks: bool = False,
    unpacked: bool = False,
    **rounding: Unpack[Rounding],
) -> Tensor:
    """Convert `x` to any format, with packed codes and, for a block format, scales.

    Blocks run along the last axis, or down the one before it with `column_blocks`. A Tensor that
    is already in `fmt` is repacked without loss.
    """
    source = _tensor.c_tensor_anywhere(x)
    target = _arrays.describe(find_format(fmt), shape_of(source))
    target.scale_layout = find_choice("scale_layout", scale_layout)
    target.column_blocks, target.unpacked = column_blocks, unpacked
    parts = _tensor.allocate(target, source)
    _arrays.library_for(source, target).convert(target, source, c_options(rounding))
    return _tensor.wrap(target, parts, _tensor.kin_of(x))
