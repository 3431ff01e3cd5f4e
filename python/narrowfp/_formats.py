"""Formats by name, and the NumPy types that hold their codes."""

import functools
from typing import Any, TypeAlias

import numpy as np

from . import _capi
from ._library import c_string, core

#: A name, such as "e4m3" or "float8_e4m3fn", or a dtype of NumPy, ml_dtypes or PyTorch.
FormatLike: TypeAlias = Any
Format: TypeAlias = _capi.FormatInfo

_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


@functools.cache
def find_format(fmt: FormatLike) -> Format:
    if not isinstance(fmt, str):
        is_torch = type(fmt).__module__ == "torch"
        if not is_torch and not isinstance(fmt, type | np.dtype):
            raise TypeError(f"a format is a name or a dtype, not {fmt!r}")
        fmt = str(fmt).removeprefix("torch.") if is_torch else np.dtype(fmt).name
    return core.find_format(c_string(fmt).decode())


def name_of(fmt: Format) -> str:
    return str(fmt.name.decode())


def has_blocks(fmt: Format) -> bool:
    return bool(fmt.scale)


def code_dtype(fmt: Format) -> np.dtype[Any]:
    """The unsigned type that holds one code."""
    return _UNSIGNED[(fmt.bits + 7) // 8]


NUMPY_DTYPES: dict[int, np.dtype[Any]] = {
    find_format(dtype).format: dtype
    for dtype in map(np.dtype, "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split())  # noqa: SIM905
}
