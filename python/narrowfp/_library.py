"""The C libraries, and their errors as Python's."""

import ctypes
import functools
import os
import sys
from pathlib import Path

from . import _capi


def _find_libraries() -> Path:
    # After `pip install --editable`, the package has two folders.
    for folder in sys.modules[__package__].__path__:
        if (libraries := Path(folder, "lib").absolute()).is_dir():
            return libraries
    raise ImportError("narrowfp is not built here; pip install it, or import it from build/python")


LIBRARIES = _find_libraries()


class Error(Exception):
    """The library refused a call. Each is also the built-in exception that fits, as ValueError."""


class InputError(Error, ValueError):
    pass


class FileError(Error, OSError):
    pass


class OutOfMemoryError(Error, MemoryError):
    pass


class UnsupportedError(Error, NotImplementedError):
    pass


EXCEPTIONS: dict[int, type[Error]] = {
    _capi.Status.SYSTEM: FileError,
    _capi.Status.MEMORY: OutOfMemoryError,
    _capi.Status.UNSUPPORTED: UnsupportedError,
}


def _exception(error: _capi.Error) -> Error:
    return EXCEPTIONS.get(error.status, InputError)(str(_capi.CallError(error)))


def open_library(name: str, signatures: _capi.Signatures) -> _capi.Library:
    return _capi.Library(LIBRARIES / f"lib{name}.so.0", signatures, _exception)


core = open_library("narrowfp", _capi.CORE)


@functools.cache
def files() -> _capi.Library:
    try:
        return open_library("narrowfp-io", _capi.FILES)
    except OSError as error:
        raise UnsupportedError(
            f"this narrowfp was built without files; `pip install --verbose` says why: {error}"
        ) from None


def c_string(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} holds a null character")
    return encoded


free = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(("free", ctypes.CDLL(None)))


def take_string(text: ctypes.c_void_p) -> str:
    """Copy a string that the library allocated, and free it."""
    try:
        return ctypes.string_at(text).decode()
    finally:
        free(text)
