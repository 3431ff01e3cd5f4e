"""libnarrowfp inside GDB. Every number that the extension shows is decoded there."""

import ctypes
import functools
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import gdb

from . import _capi

# This file is in PREFIX/share/narrowfp/gdb/narrowfp_gdb. In a build folder that is a link, which
# must not be followed.
LIBRARIES = Path(__file__).absolute().parents[4] / "lib"


def load(name: str, signatures: _capi.Signatures, remedy: str) -> _capi.Library:
    try:
        return _capi.Library(LIBRARIES / f"lib{name}.so.0", signatures)
    except OSError as error:
        raise gdb.GdbError(f"{error}; {remedy}") from None


@functools.cache
def core() -> _capi.Library:
    return load("narrowfp", _capi.CORE, "source the load.py of a built or installed narrowfp")


@functools.cache
def files() -> _capi.Library:
    return load("narrowfp-io", _capi.FILES, "to save files, build narrowfp with libjansson-dev")


def all_formats() -> list[_capi.FormatInfo]:
    found = []
    number = 0
    while number := core().format_next(number):
        found.append(core().describe(number))
    return found


def format_name(number: int) -> str:
    return str(core().format_name(number).decode())


def exact_text(number: int, code: int) -> str:
    text = ctypes.create_string_buffer(_capi.EXACT_TEXT_SIZE)
    core().exact_text(text, len(text), number, code)
    return text.value.decode()


def to_f32(values: Sequence[float]) -> bytes:
    doubles = (ctypes.c_double * len(values))(*values)
    floats = (ctypes.c_float * len(values))()
    f32, f64 = core().find_format("f32"), core().find_format("f64")
    core().cast(floats, f32.format, doubles, f64.format, len(values), None)
    return bytes(floats)


class Tensor:
    """An nfp_tensor over a copy of the debugged program's bytes."""

    def __init__(self, format_number: int, shape: Sequence[int], **layout: float) -> None:
        """Describe the tensor, which has no content until `fill`."""
        if len(shape) > _capi.MAX_RANK:
            raise gdb.GdbError(f"{len(shape)} dimensions are past the limit of {_capi.MAX_RANK}")
        self.shape = tuple(shape)
        self.c = _capi.Tensor(format=format_number, rank=len(shape), shape=self.shape, **layout)
        self.size = _capi.TensorSize()
        core().tensor_measure(self.size, self.c)
        self.format = core().describe(format_number)
        self.amend: Callable[[_capi.Element], None] | None = None

    def fill(self, data: bytes, scales: bytes = b"") -> "Tensor":
        if len(data) < self.size.data_bytes or len(scales) < self.size.scale_bytes:
            short = "codes" if len(data) < self.size.data_bytes else "scales"
            need = self.size.data_bytes if short == "codes" else self.size.scale_bytes
            have = len(data if short == "codes" else scales)
            raise gdb.GdbError(f"{self} needs {need} bytes of {short}, but there are only {have}")
        self._buffers = (data, scales)
        self.c.data = ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p)
        self.c.scales = ctypes.cast(ctypes.c_char_p(scales or None), ctypes.c_void_p)
        return self

    def __str__(self) -> str:
        return f"{self.format.name.decode()} {list(self.shape)}"

    def element(self, index: int) -> _capi.Element:
        element = _capi.Element()
        core().tensor_element(element, self.c, index)
        if self.amend:
            self.amend(element)
        return element

    def values(self) -> list[float]:
        return [self.element(index).value for index in range(math.prod(self.shape))]


def matrix_text(tensor: Tensor, options: _capi.PrintOptions) -> str:
    pieces = []

    def write(_context: int, text: int, length: int, _error: int) -> int:
        pieces.append(ctypes.string_at(text, length))
        return _capi.Status.OK

    def read(_context: int, element: Any, index: int, _error: int) -> int:
        element[0] = tensor.element(index)
        return _capi.Status.OK

    reader = _capi.ElementReader(read) if tensor.amend else _capi.ElementReader()
    core().print_through(_capi.TextWriter(write), reader, None, tensor.c, options)
    return b"".join(pieces).decode()
