"""The shapes and types of the arrays that hold a tensor."""

import functools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _capi
from ._formats import Format, code_dtype, has_blocks
from ._library import core


class Part(NamedTuple):
    """The array for a tensor's `data` or `scales`."""

    format: Format
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    nbytes: int


def shape_of(tensor: _capi.Tensor) -> tuple[int, ...]:
    return tuple(tensor.shape[: tensor.rank])


def parts_of(tensor: _capi.Tensor) -> Mapping[str, Part]:
    """Check a description, and return its `data` and, with blocks, `scales`."""
    return _parts_of(bytes(tensor))


@functools.lru_cache(maxsize=256)
def _parts_of(description: bytes) -> Mapping[str, Part]:
    tensor, size = _capi.Tensor.from_buffer_copy(description), _capi.TensorSize()
    core.tensor_measure(size, tensor)
    fmt, shape = core.describe(tensor.format), shape_of(tensor)
    data = (*shape[:-1], size.row_bytes) if fmt.bits < 8 and not tensor.unpacked else shape
    parts = {"data": Part(core.describe(fmt.element), data, code_dtype(fmt), size.data_bytes)}
    if not has_blocks(fmt):
        return parts
    if fmt.block_rows == fmt.block_columns == 0:
        scales: tuple[int, ...] = ()
    elif tensor.scale_layout:
        scales = (*shape[:-2], size.scale_bytes // max(1, math.prod(shape[:-2])))
    else:
        scales = (*shape[:-2], size.scale_rows, size.scale_columns)[-max(1, len(shape)) :]
    scale = core.describe(fmt.scale)
    dtype = np.dtype("f4" if scale.bits == 32 else "u1")
    return parts | {"scales": Part(scale, scales, dtype, size.scale_bytes)}
