"""Loading and saving tensors."""

import contextlib
import ctypes
import os
import weakref
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from . import _arrays, _capi, _tensor
from ._arrays import Array
from ._formats import NUMPY_DTYPES, FormatLike, find_format
from ._library import c_string, core, files
from ._options import find_choice
from ._parts import parts_of
from ._tensor import Tensor

PathLike: TypeAlias = str | os.PathLike[str]


@contextlib.contextmanager
def opened(path: PathLike, options: _capi.OpenOptions | None = None) -> Iterator[ctypes.c_void_p]:
    file = ctypes.c_void_p()
    files().file_open(file, c_string(path), options)
    try:
        yield file
    finally:
        files().file_close(file)


def globs(patterns: str | Sequence[str]) -> list[str]:
    return [patterns] if isinstance(patterns, str) else list(patterns)


def c_open_options(
    fmt: FormatLike | None, shape: Sequence[int] | None, scale_layout: str
) -> _capi.OpenOptions:
    extents = () if shape is None else _arrays.checked_shape(shape)
    return _capi.OpenOptions(
        format=0 if fmt is None else find_format(fmt).format,
        scale_layout=find_choice("scale_layout", scale_layout),
        rank=_arrays.checked_rank(extents),
        shape=extents,
    )


def _read(entry: _capi.Entry) -> Array | Tensor:
    tensor = _capi.Tensor()
    files().entry_read(tensor, entry)
    # An exit handler may still use the arrays, so they are not freed at exit.
    weakref.finalize(tensor, core.tensor_free, _capi.Tensor.from_buffer_copy(tensor)).atexit = False
    parts = {
        member: _arrays.borrow(tensor, getattr(tensor, member), part.shape, part.dtype)
        for member, part in parts_of(tensor).items()
    }
    if tensor.format in NUMPY_DTYPES:
        return parts["data"].view(NUMPY_DTYPES[tensor.format])
    return _tensor.wrap(tensor, parts, None)


def load(
    path: PathLike,
    *,
    format: FormatLike | None = None,
    shape: Sequence[int] | None = None,
    scale_layout: str = "row-major",
) -> dict[str, Array | Tensor]:
    """Read the tensors of a file or a model's folder, or with "PATH:NAME" just one, by name.

    Each is a NumPy array if NumPy has its type, and otherwise a Tensor. The keywords describe
    what a file does not say about itself, as with raw bytes.
    """
    with opened(path, c_open_options(format, shape, scale_layout)) as file:
        entries = (files().file_entry(file, i).contents for i in range(files().file_count(file)))
        return {os.fsdecode(entry.name): _read(entry) for entry in entries}


def save(path: PathLike, tensors: Mapping[str, Array | Tensor] | Array | Tensor) -> None:
    """Write tensors by name, or a single one as "tensor", in the kind of file that `path` ends in.

    The file appears whole or not at all.
    """
    named = tensors if isinstance(tensors, Mapping) else {"tensor": tensors}
    described = [_tensor.c_tensor(tensor) for tensor in named.values()]
    names = (ctypes.c_char_p * len(named))(*map(c_string, named))
    files().save(c_string(path), names, (_capi.Tensor * len(named))(*described), len(named))
