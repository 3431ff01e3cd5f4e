"""Converting to a plain format: into a new array, or into the caller's."""

from typing import TypeAlias

import numpy as np

from . import _arrays, _capi
from ._arrays import Array, Codes, View
from ._cuda import GpuCodes
from ._formats import Format, FormatLike, code_dtype, find_format, has_blocks, name_of
from ._library import core
from ._options import c_options
from ._parts import shape_of

F64 = find_format("f64")

#: Filling in a struct takes longer than converting a small array, so a View stays one if it can.
Source: TypeAlias = View | _capi.Tensor


def _convert(target: View, source: Source, options: _capi.Options | None) -> None:
    to = target.codes
    if isinstance(source, View):
        codes = source.codes
        on_cpu = isinstance(to, np.ndarray) and isinstance(codes, np.ndarray)
        if on_cpu and not target.packed and not source.packed:
            codes = _arrays.dense(codes)
            into, read = _arrays.address_of(to), _arrays.address_of(codes)
            _arrays.checked_rank(codes.shape)
            core.cast(into, target.format.format, read, source.format.format, to.size, options)
            return
        source = _arrays.c_view(source)
    described = _arrays.c_view(target)
    _arrays.library_for(source, described).convert(described, source, options)


def _shape_and_arrays(source: Source) -> tuple[tuple[int, ...], list[Codes | GpuCodes]]:
    if isinstance(source, View):
        return source.shape, [source.codes]
    return shape_of(source), source.arrays


def convert_to_codes(
    fmt: Format, source: Source, options: _capi.Options | None
) -> Codes | GpuCodes:
    shape, inputs = _shape_and_arrays(source)
    codes = _arrays.empty_beside(inputs[0], shape, code_dtype(fmt))
    _convert(View(codes, fmt), source, options)
    return codes


def convert_into(target: View, source: Source, options: _capi.Options | None) -> None:
    """Convert into a caller's array, by way of a new one only if it is strided or is the source."""
    shape, inputs = _shape_and_arrays(source)
    out = target.codes
    if target.shape != shape:
        raise ValueError(f"out has shape {target.shape}; expected {shape}")
    if isinstance(out, GpuCodes):
        source = _arrays.c_view(source) if isinstance(source, View) else source
        out.check_output([part for part in source.arrays if isinstance(part, GpuCodes)])
        _convert(target, source, options)
        return
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    overlaps = [
        part for part in inputs if isinstance(part, np.ndarray) and np.may_share_memory(part, out)
    ]
    if _arrays.is_dense(out) and not overlaps:
        _convert(target, source, options)
        return
    if any(extent > 1 and not step for extent, step in zip(out.shape, out.strides, strict=True)):
        raise ValueError("out is broadcast, so its elements share memory; pass a copy")
    staged = np.empty(out.shape, code_dtype(target.format))
    _convert(View(staged, target.format, target.packed), source, options)
    out[...] = staged


def values_of(
    source: Source, kin: Array, dtype: FormatLike | None, out: Array | None, threads: int | None
) -> Array:
    """Convert to an array of numbers: `out`, or a new one of `dtype`."""
    options = None if threads is None else c_options({"threads": threads})
    if out is not None:
        target = _arrays.view_of_output(out)
        if dtype is not None and find_format(dtype).format != target.format.format:
            raise TypeError(f"out holds {name_of(target.format)}, but dtype is {dtype}")
        convert_into(target, source, options)
        return out
    if dtype is None:
        number = source.format.format if isinstance(source, View) else source.format
        dtype = "f64" if number == F64.format else "f32"
    fmt = find_format(dtype)
    if has_blocks(fmt) or fmt.bits < 8:
        raise TypeError(f"values cannot be given in {name_of(fmt)}; use quantize or encode")
    return _arrays.deliver(convert_to_codes(fmt, source, options), kin, dtype)
