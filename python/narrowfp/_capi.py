"""libnarrowfp's core as ctypes sees it, for the Python binding and the GDB extension alike.

GDB's Python has no packages, so this file imports the standard library alone.
"""

import ctypes
import os
from collections.abc import Callable
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)
from enum import IntEnum
from typing import Any

MAX_RANK = 32
EXACT_TEXT_SIZE = 800
PRINT_ALL = 2**64 - 1

Status = IntEnum("Status", "OK ARGUMENT RANGE MEMORY SYSTEM CORRUPT UNSUPPORTED KERNEL", start=0)
Kind = IntEnum("Kind", "FLOAT INTEGER BLOCK", start=1)
Class = IntEnum("Class", "ZERO SUBNORMAL NORMAL INFINITE NAN", start=0)
Order = IntEnum("Order", "ANY ASCENDING", start=0)
Choice = IntEnum("Choice", "ROUNDING OVERFLOW SCALE_RULE PRODUCER SCALE_LAYOUT", start=0)
Report = IntEnum("Report", "TEXT JSON", start=0)


class Error(Structure):
    _fields_ = (("status", c_int), ("message", c_char * 1020))


class FormatInfo(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("format", c_int),
        ("kind", c_int),
        ("element", c_int),
        ("bits", c_int),
        ("is_signed", c_bool),
        ("exponent_bits", c_int),
        ("fraction_bits", c_int),
        ("bias", c_int),
        ("specials", c_int),
        ("scale", c_int),
        ("block_rows", c_int),
        ("block_columns", c_int),
    )


class Options(Structure):
    _fields_ = (
        ("rounding", c_int),
        ("overflow", c_int),
        ("scale_rule", c_int),
        ("like", c_int),
        ("seed", c_uint64),
        ("first_index", c_uint64),
        ("row_stride", c_uint64),
        ("global_scale", c_float),
        ("threads", c_uint32),
        ("reserved", c_uint64 * 10),
    )


class Tensor(Structure):
    _fields_ = (
        ("format", c_int),
        ("rank", c_uint32),
        ("shape", c_uint64 * MAX_RANK),
        ("data", c_void_p),
        ("scales", c_void_p),
        ("scale_layout", c_int),
        ("global_scale", c_float),
        ("global_divides", c_bool),
        ("column_blocks", c_bool),
        ("unpacked", c_bool),
        ("reserved", c_uint64 * 6),
    )


class TensorSize(Structure):
    _fields_ = (
        ("elements", c_uint64),
        ("row_bytes", c_uint64),
        ("data_bytes", c_uint64),
        ("scale_rows", c_uint64),
        ("scale_columns", c_uint64),
        ("scale_bytes", c_uint64),
    )


class Element(Structure):
    _fields_ = (
        ("code", c_uint64),
        ("unscaled", c_double),
        ("scale_code", c_uint64),
        ("scale", c_double),
        ("value", c_double),
    )


class MatmulOptions(Structure):
    _fields_ = (
        ("unit", c_int),
        ("accumulator", c_int),
        ("acc", POINTER(Tensor)),
        ("promote_every", c_uint64),
        ("split_k", c_uint64),
        ("split_every", c_uint64),
        ("a_scale", POINTER(Tensor)),
        ("b_scale", POINTER(Tensor)),
        ("rounding", Options),
        ("progress", c_void_p),
        ("progress_context", c_void_p),
        ("reserved", c_uint64 * 10),
    )


class PrintOptions(Structure):
    _fields_ = (
        ("rows", c_uint64),
        ("columns", c_uint64),
        ("matrices", c_uint64),
        ("digits", c_uint64),
        ("separator", c_char_p),
        ("ellipsis", c_char_p),
        ("width", c_uint32),
        ("line_width", c_uint32),
        ("codes", c_bool),
        ("indexes", c_bool),
        ("reserved", c_uint64 * 8),
    )


class Operand(Structure):
    _fields_ = (("tensor", POINTER(Tensor)), ("read", c_void_p), ("context", c_void_p))


class Factors(Structure):
    _fields_ = (("a", Operand), ("b", Operand), ("options", MatmulOptions))


class CompareOptions(Structure):
    _fields_ = (
        ("rounding", Options),
        ("ulps", c_uint64),
        ("rtol", c_double),
        ("atol", c_double),
        ("bound", POINTER(Tensor)),
        ("bits", c_bool),
        ("thorough", c_bool),
        ("factors", POINTER(Factors)),
        ("reserved", c_uint64 * 15),
    )


class OpenOptions(Structure):
    _fields_ = (
        ("format", c_int),
        ("rank", c_uint32),
        ("shape", c_uint64 * MAX_RANK),
        ("scale_layout", c_int),
        ("reserved", c_uint64 * 8),
    )


class Entry(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("tensor", Tensor),
        ("type", c_char_p),
        ("convention", c_char_p),
        ("fault", c_char_p),
        ("path", c_char_p),
        ("stored_bytes", c_uint64),
    )


class EntryPair(Structure):
    _fields_ = (("actual", POINTER(Entry)), ("expected", POINTER(Entry)))


class ConversionOptions(Structure):
    _fields_ = (
        ("to", c_int),
        ("scale_layout", c_int),
        ("convention", c_char_p),
        ("only", POINTER(c_char_p)),
        ("skip", POINTER(c_char_p)),
        ("options", POINTER(Options)),
        ("progress", c_void_p),
        ("context", c_void_p),
        ("reserved", c_uint64 * 8),
    )


TextWriter = CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t, c_void_p)
ElementReader = CFUNCTYPE(c_int, c_void_p, POINTER(Element), c_uint64, c_void_p)

#: Each function's result type, then its parameters. One whose result is `Status` also takes a last
#: `nfp_error *`, which `Library` supplies.
Signatures = dict[str, tuple[Any, ...]]

OPTIONS = POINTER(Options)
TENSOR = POINTER(Tensor)
OPERAND = POINTER(Operand)
HANDLE = POINTER(c_void_p)
CORE: Signatures = {
    "version": (c_char_p,),
    "instruction_set": (c_char_p,),
    "format_describe": (POINTER(FormatInfo), c_int),
    "format_next": (c_int, c_int),
    "format_name": (c_char_p, c_int),
    "format_parse": (Status, POINTER(c_int), c_char_p),
    "choice_name": (c_char_p, c_int, c_int),
    "choice_parse": (Status, POINTER(c_int), c_int, c_char_p),
    "decode": (c_double, c_int, c_uint64),
    "classify": (c_int, c_int, c_uint64),
    "exact_text": (c_size_t, c_char_p, c_size_t, c_int, c_uint64),
    "tensor_measure": (Status, POINTER(TensorSize), TENSOR),
    "tensor_element": (Status, POINTER(Element), TENSOR, c_uint64),
    "convert": (Status, TENSOR, TENSOR, OPTIONS),
    "cast": (Status, c_void_p, c_int, c_void_p, c_int, c_size_t, OPTIONS),
    "unit_parse": (Status, POINTER(c_int), c_char_p),
    "matmul_shape": (Status, TENSOR, TENSOR, TENSOR),
    "matmul": (Status, TENSOR, TENSOR, TENSOR, POINTER(MatmulOptions)),
    "matmul_bound": (Status, TENSOR, TENSOR, TENSOR, c_int, c_int, POINTER(MatmulOptions)),
    "print_through": (Status, TextWriter, ElementReader, c_void_p, TENSOR, POINTER(PrintOptions)),
    "tensor_free": (None, TENSOR),
    "compare": (Status, HANDLE, TENSOR, TENSOR, POINTER(CompareOptions)),
    "compare_operands": (Status, HANDLE, OPERAND, OPERAND, OPERAND, POINTER(CompareOptions)),
    "comparison_report": (Status, HANDLE, c_void_p, c_int),
    "comparison_free": (None, c_void_p),
}
FILES: Signatures = {
    "file_open": (Status, HANDLE, c_char_p, POINTER(OpenOptions)),
    "file_close": (None, c_void_p),
    "file_count": (c_size_t, c_void_p),
    "file_entry": (POINTER(Entry), c_void_p, c_size_t),
    "file_find": (POINTER(Entry), c_void_p, c_char_p),
    "pair_entries": (Status, POINTER(POINTER(EntryPair)), POINTER(c_size_t), c_void_p, c_void_p),
    "entry_operand": (Status, OPERAND, POINTER(Entry)),
    "conversion_plan": (Status, HANDLE, c_char_p, c_void_p, POINTER(ConversionOptions)),
    "conversion_note": (c_char_p, c_void_p, c_size_t),
    "conversion_parts": (c_size_t, c_void_p),
    "conversion_write": (Status, c_void_p, c_size_t),
    "conversion_finish": (Status, c_void_p),
    "conversion_close": (None, c_void_p),
    "entry_read": (Status, TENSOR, POINTER(Entry)),
    "save": (Status, c_char_p, POINTER(c_char_p), TENSOR, c_size_t),
}


class CallError(Exception):
    """A call failed; the text is the library's own message."""

    def __init__(self, error: Error) -> None:
        super().__init__(error.message.decode(errors="backslashreplace"))
        self.status: int = error.status


class Library:
    """A shared library's functions, without their `nfp_` prefix: `library.decode(format, code)`.

    One that can fail returns None or raises what `failure` makes of its error. Each is looked up
    when it is first used, and runs without the GIL.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        signatures: Signatures = CORE,
        failure: Callable[[Error], Exception] = CallError,
    ) -> None:
        self._handle = ctypes.CDLL(os.fspath(path))
        self._signatures = signatures
        self._failure = failure

    def __getattr__(self, name: str) -> Any:
        if name not in self._signatures:
            raise AttributeError(f"nfp_{name} is not declared")
        result, *parameters = self._signatures[name]
        function = self._handle[f"nfp_{name}"]
        function.restype = c_int if result is Status else result
        function.argtypes = [*parameters, POINTER(Error)] if result is Status else parameters

        def checked(*arguments: Any) -> None:
            error = Error()
            if function(*arguments, error):
                raise self._failure(error)

        setattr(self, name, checked if result is Status else function)
        return getattr(self, name)

    def find_format(self, name: str) -> FormatInfo:
        """Return the description of the format that `name` spells."""
        number = c_int()
        self.format_parse(number, name.encode())
        return self.describe(number.value)

    def describe(self, number: int) -> FormatInfo:
        """Return the description of a format that is known to exist."""
        info: FormatInfo = self.format_describe(number).contents
        return info

    def find_choice(self, choice: Choice, name: str) -> int:
        """Return the number of the rounding, scale layout or other choice that `name` spells."""
        number = c_int()
        self.choice_parse(number, choice, name.encode())
        return number.value
