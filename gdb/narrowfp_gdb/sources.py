"""Turns a pointer, array, register or nfp_tensor of the debugged program into a Tensor."""

import contextlib
from dataclasses import dataclass, field

import gdb

from . import _capi, known_types, memory
from .known_types import KnownType
from .library import Tensor, all_formats, core, format_name, to_f32

PLAIN_FLOATS = {
    "float": "f32",
    "double": "f64",
    "_Float16": "f16",
    "__fp16": "f16",
    "__bf16": "bf16",
}
LAYOUT_MEMBERS = ("scale_layout", "global_divides", "column_blocks", "unpacked")
# An array up to this size is read as GDB holds it, which is right for the value history too.
SMALL_ARRAY_BYTES = 4096


def without_vector(value: gdb.Value) -> gdb.Value:
    """Return the elements of libstdc++'s std::vector as an array, and any other value as it is."""
    if not (value.type.strip_typedefs().name or "").startswith("std::vector<"):
        return value
    start, end = (value["_M_impl"][member] for member in ("_M_start", "_M_finish"))
    if int(end) <= int(start):
        raise gdb.GdbError("the vector is empty, or not yet constructed")
    element = value.type.strip_typedefs().template_argument(0)
    return start.cast(element.array(int(end - start) - 1).pointer()).dereference()


class Source:
    """An expression's value as a run of objects: behind a pointer, in an array, or just itself."""

    def __init__(self, value: gdb.Value) -> None:
        self.value = without_vector(memory.without_reference(value))
        if memory.code_of(self.value.type) in (gdb.TYPE_CODE_VOID, gdb.TYPE_CODE_FUNC):
            raise gdb.GdbError(f"expected data, but the expression's type is {self.value.type}")
        self.is_pointer = memory.code_of(self.value.type) == gdb.TYPE_CODE_PTR
        self.object_type = memory.target_of(self.value.type) if self.is_pointer else self.value.type
        self.extents: list[int] = []
        while memory.code_of(self.object_type) == gdb.TYPE_CODE_ARRAY:
            self.extents.append(memory.length_of(self.object_type))
            self.object_type = memory.target_of(self.object_type)
        self.object_size = self.object_type.strip_typedefs().sizeof
        self.known = known_types.find(self.object_type)

    def formats(self) -> list[_capi.FormatInfo]:
        """Return the formats that its type names. An integer may hold anything, and names none."""
        if self.known:
            return self.known.formats
        name = PLAIN_FLOATS.get(self.object_type.strip_typedefs().name or "")
        return [core().find_format(name)] if name else []

    def read(self, size: int) -> bytes:
        """Return its first `size` bytes, or all of them if it has fewer."""
        value = self.value
        if memory.holds_pointer(self.object_type):
            raise gdb.GdbError(
                f"{self.object_type} holds a pointer, not numbers; give the address of its data"
            )
        if self.is_pointer:
            return memory.bytes_at(value, size)
        whole = value.type.strip_typedefs().sizeof
        if value.address is None:
            return memory.bytes_of(value)[:size]
        if 0 < whole <= SMALL_ARRAY_BYTES:
            with contextlib.suppress(memory.OnGpuError):
                return memory.bytes_of(value)[:size]
        # An array without a size, such as dynamic shared memory, has any size.
        return memory.bytes_at(value.address, min(size, whole or size))

    def contents(self, known: KnownType | None, size: int) -> tuple[bytes, bytes]:
        """Return at least `size` bytes of codes if it has them, and any scales among them."""
        if not known:
            return self.read(size), b""
        return known.contents(self.read(-(-size // known.code_bytes) * known.size))

    def known_as(self, info: _capi.FormatInfo) -> KnownType | None:
        """Return its type's arrangement of codes, if that can hold `info`'s; else it is bytes."""
        if not self.known:
            return None
        own = self.known.formats[0]
        fits = own.element == info.element if self.known.split else own.bits == info.bits
        return self.known if fits else None


@dataclass
class Request:
    """What the user says of a source. Where they say nothing, its type does."""

    format: _capi.FormatInfo | None = None
    shape: list[int] | None = None
    scales: Source | None = None
    layout: dict[str, float] = field(default_factory=dict)
    pointer_count: int | None = None  #: The length of a pointer's vector, where there is no shape.


def block_format_of(element: _capi.FormatInfo, scales: Source) -> _capi.FormatInfo:
    scale = (scales.formats() or [core().find_format("e8m0")])[0]
    wanted = (_capi.Kind.BLOCK, element.format, scale.format)
    fitting = [info for info in all_formats() if (info.kind, info.element, info.scale) == wanted]
    if len(fitting) != 1:
        names = ", ".join(info.name.decode() for info in fitting) or "no block format"
        raise gdb.GdbError(
            f"{element.name.decode()} under {scale.name.decode()} scales fits {names}; "
            "name a block format with --format"
        )
    return fitting[0]


def choose_format(source: Source, request: Request) -> _capi.FormatInfo:
    named = [request.format] if request.format else source.formats()
    if len(named) != 1:
        says = f"may be {source.known.format}" if source.known else "does not say what it holds"
        raise gdb.GdbError(f"the type {source.object_type} {says}; name a format with --format")
    if request.scales and named[0].kind != _capi.Kind.BLOCK:
        return block_format_of(named[0], request.scales)
    return named[0]


def choose_shape(source: Source, request: Request, count: float) -> list[int]:
    """Return the shape asked for, or else the source's, whose objects hold `count` each."""
    if request.shape is not None:
        return request.shape
    if source.is_pointer or 0 in source.extents:
        if request.pointer_count is None:
            raise gdb.GdbError("a pointer does not say how many values follow; give --shape R,C")
        return [request.pointer_count]
    *outer, last = source.extents or [1]
    if outer and last * count % 1:
        raise gdb.GdbError("the array's rows do not hold whole values; give --shape R,C")
    return [*outer, max(1, int(last * count))]


def read_scales(scales: Source, tensor: Tensor) -> bytes:
    wanted = format_name(tensor.format.scale)
    held = [info.name.decode() for info in scales.formats()]
    if wanted == "f32" and memory.code_of(scales.value.type) in memory.NUMBERS:
        return to_f32([known_types.number_of(scales.value)])
    if held and wanted not in held:
        raise gdb.GdbError(f"{tensor} has {wanted} scales, but {scales.object_type} is {held[0]}")
    return scales.contents(scales.known, tensor.size.scale_bytes)[0]


def read_tensor(value: gdb.Value, request: Request) -> Tensor:
    source = Source(value)
    if is_nfp_tensor(source.object_type) and not source.extents:
        if request.format or request.shape or request.scales or request.layout:
            raise gdb.GdbError(
                "an nfp_tensor describes itself; to read it another way, use its data"
            )
        return read_nfp_tensor(source.value.dereference() if source.is_pointer else source.value)

    info = choose_format(source, request)
    if "global_scale" in request.layout and info.name != b"nvfp4":
        raise gdb.GdbError("only nvfp4 has a global scale")
    known = source.known_as(info)
    layout = {"unpacked": bool(known and not known.packed), **request.layout}
    slot_bits = max(info.bits, 8) if layout["unpacked"] else info.bits
    count = known.count if known else source.object_size * 8 / slot_bits
    tensor = Tensor(info.format, choose_shape(source, request, count), **layout)

    data, scales = source.contents(known, tensor.size.data_bytes)
    if request.scales:
        scales = read_scales(request.scales, tensor)
    elif known and known.formats[0].format == info.format:
        tensor.amend = known.amend
    elif info.kind == _capi.Kind.BLOCK:
        element = format_name(info.element)
        raise gdb.GdbError(f"{tensor} needs --scales EXPR; --format {element} shows it unscaled")
    return tensor.fill(data, scales)


def is_nfp_tensor(type_: gdb.Type) -> bool:
    return type_.strip_typedefs().name == "nfp_tensor"


def describe_nfp_tensor(value: gdb.Value, shape: list[int] | None = None) -> Tensor:
    rank = int(value["rank"])
    if rank > _capi.MAX_RANK:
        raise gdb.GdbError(f"its rank of {rank} is past the limit of {_capi.MAX_RANK}")
    shape = shape or [int(value["shape"][axis]) for axis in range(rank)]
    layout = {name: int(value[name]) for name in LAYOUT_MEMBERS}
    return Tensor(int(value["format"]), shape, global_scale=float(value["global_scale"]), **layout)


def read_nfp_tensor(value: gdb.Value, first: int | None = None) -> Tensor:
    """Read all of it, or the `first` elements of its first row."""
    tensor = describe_nfp_tensor(value)
    if first and tensor.size.elements > first:
        # In every layout, these have their scales where they have them in the whole.
        tensor = describe_nfp_tensor(value, [1, min(first, tensor.shape[-1])])
    data = memory.bytes_at(value["data"], tensor.size.data_bytes)
    return tensor.fill(data, memory.bytes_at(value["scales"], tensor.size.scale_bytes))
