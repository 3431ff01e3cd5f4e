"""Pretty-printers: every known type as numbers, and nfp_tensor as what it describes."""

from collections.abc import Iterator
from typing import Any

import gdb.printing

from . import _capi, known_types, memory, sources
from .known_types import KnownType
from .settings import imitates_rocgdb

ROCGDB_SCALE_ERROR = 2.0**127
PREVIEW_COUNT = 8


def shown_values(known: KnownType, value: gdb.Value) -> list[list[float]]:
    """Return KnownType.values, as the dialect has them."""
    readings = known.values(value)
    if imitates_rocgdb() and known_types.is_amd_scale(known):
        return [[readings[0][0] * ROCGDB_SCALE_ERROR]]
    if imitates_rocgdb() and known_types.is_ocp_struct(known):
        return [[number + 0.0 for number in readings[0]]]  # -0 + 0 is 0.
    return readings


def braced(numbers: list[float], more: str = "") -> str:
    return "{" + ", ".join(map(repr, numbers)) + more + "}"


def text_of(known: KnownType, value: gdb.Value) -> str | float:
    readings = shown_values(known, value)
    if known_types.is_amd_scale(known):
        return readings[0][0]  # GDB writes it as a double, as ROCgdb's tests expect.
    bare = known.count == 1 and not known_types.is_ocp_struct(known)
    texts = [repr(numbers[0]) if bare else braced(numbers) for numbers in readings]
    if len(texts) == 1:
        return texts[0]
    return " or ".join(
        f"{text} ({info.name.decode()})" for text, info in zip(texts, known.formats, strict=True)
    )


def tensor_text(value: gdb.Value) -> str:
    whole = sources.describe_nfp_tensor(value)
    try:
        head = sources.read_nfp_tensor(value, first=PREVIEW_COUNT)
    except gdb.GdbError as error:
        return f"{whole} <{error}>"
    more = ", ..." if head.size.elements < whole.size.elements else ""
    return f"{whole} {braced(head.values(), more)}"


class Text:
    def __init__(self, value: gdb.Value, text: str | float) -> None:
        self._value = value
        self._text = text

    def to_string(self) -> str | float:
        # print/x and its kin ask for the bits.
        if letter := gdb.print_options().get("format"):  # type: ignore[attr-defined]
            return self._value.format_string(raw=True, format=letter, static_members=False)
        return self._text


class Elements:
    """An array of a one-byte integer type, which GDB would otherwise show as a string."""

    def __init__(self, array: gdb.Value) -> None:
        self._array = array

    def display_hint(self) -> str:
        return "array"

    def children(self) -> Iterator[tuple[str, gdb.Value]]:
        for index in range(memory.length_of(self._array.type)):
            yield f"[{index}]", self._array[index]


def is_array_of_known_bytes(type_: gdb.Type) -> bool:
    if memory.code_of(type_) != gdb.TYPE_CODE_ARRAY:
        return False
    element = memory.target_of(type_)
    is_byte = memory.code_of(element) == gdb.TYPE_CODE_INT and element.strip_typedefs().sizeof == 1
    return is_byte and known_types.find(element) is not None


def printer_for(value: gdb.Value) -> Text | Elements | None:
    if known := known_types.find(value.type):
        return Text(value, text_of(known, value))
    if sources.is_nfp_tensor(value.type):
        return Text(value, tensor_text(value))
    return Elements(value) if is_array_of_known_bytes(value.type) else None


class Printers(gdb.printing.PrettyPrinter):
    def __init__(self) -> None:
        super().__init__("narrowfp")

    def __call__(self, value: gdb.Value) -> Any:
        try:
            return printer_for(memory.without_reference(value))
        except memory.OnGpuError as error:
            return Text(value, f"<{error}>")
        except (gdb.error, gdb.GdbError, _capi.CallError):
            return None  # GDB's own account is then the best: "<optimized out>", or raw members.


def register() -> None:
    gdb.printing.register_pretty_printer(None, Printers(), replace=True)
