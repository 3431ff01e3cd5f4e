"""The types that hold narrow floats. Each is one row of TYPES.

A type is known by its name and size, and read as raw bytes. Members would not do: they are
inherited, private or renamed in several libraries, and cuda-gdb's scalars have none.
"""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import gdb

from . import _capi, memory
from .library import Tensor, core

Split = Callable[[bytes], tuple[bytes, bytes]]
E8M0_OF_AMD_SCALE = bytes((byte + 127) % 256 for byte in range(256))
LOW_NIBBLE = bytes(byte & 0xF for byte in range(256))
HIGH_NIBBLE = bytes(byte >> 4 for byte in range(256))
LOW_7_BITS = bytes(byte & 0x7F for byte in range(256))


@dataclass(frozen=True)
class KnownType:
    #: A regular expression. Its group `count`, if it matches, gives the count.
    names: str
    #: A format's name; or two, with " or " between them, where a build option chooses.
    format: str
    count: int = 1
    #: Codes of under 8 bits are a dense stream, and not one to a byte.
    packed: bool = False
    #: Gives one object's codes and scales as the library reads them, where it holds them otherwise.
    split: Split | None = None
    #: Changes an element's value, where the type's owner departs from the format.
    amend: Callable[[_capi.Element], None] | None = None
    #: In a row, the size of a type that holds more than codes. After `find`, that of the type.
    size: int = 0

    @functools.cached_property
    def formats(self) -> list[_capi.FormatInfo]:
        return [core().find_format(name) for name in self.format.split(" or ")]

    @functools.cached_property
    def tensors(self) -> list[Tensor]:
        """One object as a tensor, in each of the formats that it may have."""
        tensors = [Tensor(f.format, [self.count], unpacked=not self.packed) for f in self.formats]
        for tensor in tensors:
            tensor.amend = self.amend
        return tensors

    @property
    def code_bytes(self) -> int:
        return int(self.tensors[0].size.data_bytes)

    def contents(self, objects: bytes) -> tuple[bytes, bytes]:
        """Return the codes and scales of an array of objects."""
        if not self.split and self.code_bytes == self.size:
            return objects, b""
        each = (objects[at : at + self.size] for at in range(0, len(objects), self.size))
        parts = [self.split(one) if self.split else (one[: self.code_bytes], b"") for one in each]
        return b"".join(part[0] for part in parts), b"".join(part[1] for part in parts)

    def values(self, value: gdb.Value) -> list[list[float]]:
        """Return one object's values, in each of the formats that it may have."""
        contents = self.contents(memory.bytes_of(value))
        return [tensor.fill(*contents).values() for tensor in self.tensors]


def recoded(table: bytes) -> Split:
    return lambda one: (one.translate(table), b"")


def ggml_blocks(scale_count: int) -> Split:
    """The scales come first. Each block has its first half in low nibbles, and then its second."""

    def split(one: bytes) -> tuple[bytes, bytes]:
        step = (len(one) - scale_count) // scale_count
        blocks = [one[at : at + step] for at in range(scale_count, len(one), step)]
        halves = (block.translate(half) for block in blocks for half in (LOW_NIBBLE, HIGH_NIBBLE))
        return b"".join(halves), one[:scale_count]

    return split


def rescale_as_ggml(element: _capi.Element, scale: float) -> None:
    element.unscaled += 0.0  # It has no -0.
    element.scale = scale
    element.value = element.unscaled * scale


def amend_ggml_mxfp4(element: _capi.Element) -> None:
    rescale_as_ggml(element, 2.0**128 if element.scale_code == 0xFF else element.scale)


def amend_ggml_nvfp4(element: _capi.Element) -> None:
    # Its scale has no sign and no NaN, like twice the magnitude of an e4m3fnuz; but 0x7f is 0.
    fnuz = core().find_format("e4m3fnuz").format
    magnitude = 0 if element.scale_code == 0x7F else element.scale_code & 0x7F
    rescale_as_ggml(element, 2 * core().decode(fnuz, magnitude))


X = r"(?:x(?P<count>2|4))?"
ML_DTYPES = r"ml_dtypes::(?:float8|mxfloat)_internal::"
CUTLASS_UNPACKED = r"cutlass::(?:detail::)?float_{}(?:_unpacksmem|_unpack8bits)?_t"
EITHER_E4M3 = "e4m3 or e4m3fnuz"
EITHER_E5M2 = "e5m2 or e5m2fnuz"

AMD_SCALE = KnownType("__amd_scale_t", "e8m0", split=recoded(E8M0_OF_AMD_SCALE))
OCP_PREFIX = "__hipext_ocp_"

TYPES = (
    # HIP's OCP extension
    AMD_SCALE,
    KnownType(f"{OCP_PREFIX}fp8{X}_e4m3", "e4m3"),
    KnownType(f"{OCP_PREFIX}fp8{X}_e5m2", "e5m2"),
    KnownType(f"{OCP_PREFIX}fp6x32_e2m3", "e2m3", 32, packed=True),
    KnownType(f"{OCP_PREFIX}fp6x32_e3m2", "e3m2", 32, packed=True),
    KnownType(f"{OCP_PREFIX}fp4x2_e2m1", "e2m1", 2, packed=True),
    KnownType(r"__amd_bf16x(?P<count>\d+)_storage_t", "bf16"),
    KnownType(r"nfp_narrow_bases::bf16_vector<(?P<count>\d+)>", "bf16"),
    # HIP and CUDA
    KnownType(f"__(?:hip|nv)_fp8{X}_e4m3", "e4m3"),
    KnownType(f"__(?:hip|nv)_fp8{X}_e5m2", "e5m2"),
    KnownType(f"__(?:hip|nv)_fp8{X}_e8m0", "e8m0"),
    KnownType(f"__hip_fp8{X}_e4m3_fnuz", "e4m3fnuz"),
    KnownType(f"__hip_fp8{X}_e5m2_fnuz", "e5m2fnuz"),
    KnownType(f"__(?:hip|nv)_fp6{X}_e2m3", "e2m3"),
    KnownType(f"__(?:hip|nv)_fp6{X}_e3m2", "e3m2"),
    KnownType("__(?:hip|nv)_fp4_e2m1", "e2m1"),
    KnownType("__(?:hip|nv)_fp4x(?P<count>2|4)_e2m1", "e2m1", packed=True),
    KnownType("__(?:hip|nv)_bfloat16(?P<count>2)?(?:_raw)?|hip_bfloat16", "bf16"),
    KnownType("__half(?P<count>2)?(?:_raw)?", "f16"),
    # PyTorch
    KnownType("c10::Float8_e4m3fn", "e4m3"),
    KnownType("c10::Float8_e5m2", "e5m2"),
    KnownType("c10::Float8_e4m3fnuz", "e4m3fnuz"),
    KnownType("c10::Float8_e5m2fnuz", "e5m2fnuz"),
    KnownType("c10::Float8_e8m0fnu", "e8m0"),
    KnownType("c10::Float4_e2m1fn_x2", "e2m1", 2, packed=True),
    KnownType("c10::BFloat16", "bf16"),
    KnownType("c10::Half", "f16"),
    # CUTLASS
    KnownType("cutlass::float_e4m3_t", "e4m3"),
    KnownType("cutlass::float_e5m2_t", "e5m2"),
    KnownType("cutlass::float_ue8m0_t", "e8m0"),
    KnownType("cutlass::float_ue4m3_t", "e4m3", split=recoded(LOW_7_BITS)),
    KnownType(CUTLASS_UNPACKED.format("e2m3"), "e2m3"),
    KnownType(CUTLASS_UNPACKED.format("e3m2"), "e3m2"),
    KnownType(CUTLASS_UNPACKED.format("e2m1"), "e2m1"),
    KnownType(r"cutlass::Array<cutlass::float_e2m1_t, (?P<count>\d+), false>", "e2m1", packed=True),
    KnownType("cutlass::bfloat16_t", "bf16"),
    KnownType("cutlass::half_t", "f16"),
    # ggml
    KnownType("block_mxfp4", "mxfp4", 32, split=ggml_blocks(1), amend=amend_ggml_mxfp4, size=17),
    KnownType("block_nvfp4", "nvfp4", 64, split=ggml_blocks(4), amend=amend_ggml_nvfp4, size=36),
    KnownType("ggml_bf16_t", "bf16"),
    KnownType("ggml_fp16_t|ggml_half", "f16"),
    # ml_dtypes
    KnownType(f"{ML_DTYPES}float8_e4m3fn", "e4m3"),
    KnownType(f"{ML_DTYPES}float8_e5m2", "e5m2"),
    KnownType(f"{ML_DTYPES}float8_e4m3fnuz", "e4m3fnuz"),
    KnownType(f"{ML_DTYPES}float8_e5m2fnuz", "e5m2fnuz"),
    KnownType(f"{ML_DTYPES}float8_e4m3b11fnuz", "e4m3b11fnuz"),
    KnownType(f"{ML_DTYPES}float8_e4m3", "e4m3ieee"),
    KnownType(f"{ML_DTYPES}float8_e3m4", "e3m4"),
    KnownType(f"{ML_DTYPES}float8_e8m0fnu", "e8m0"),
    KnownType(f"{ML_DTYPES}float6_e2m3fn", "e2m3"),
    KnownType(f"{ML_DTYPES}float6_e3m2fn", "e3m2"),
    KnownType(f"{ML_DTYPES}float4_e2m1fn", "e2m1"),
    # Composable Kernel
    KnownType("ck::f8_ocp_t", "e4m3"),
    KnownType("ck::bf8_ocp_t", "e5m2"),
    KnownType("ck::f8_fnuz_t", "e4m3fnuz"),
    KnownType("ck::bf8_fnuz_t", "e5m2fnuz"),
    KnownType("ck::f8_t|ck_tile::(?:fp8_t|float8_e4m3_t)", EITHER_E4M3),
    KnownType("ck::bf8_t|ck_tile::(?:bf8_t|float8_e5m2_t)", EITHER_E5M2),
    KnownType("ck::f6_t", "e2m3"),
    KnownType("ck::bf6_t", "e3m2"),
    KnownType("ck::f6x(?P<count>16|32)_pk_t", "e2m3", packed=True),
    KnownType("ck::bf6x(?P<count>16|32)_pk_t", "e3m2", packed=True),
    KnownType("ck::f4_t", "e2m1"),
    KnownType("ck::f4x2_pk_t|ck_tile::(?:pk_fp4_t|pk_float4_e2m1_t)", "e2m1", 2, packed=True),
    KnownType("ck(?:_tile)?::e8m0_bexp_t", "e8m0"),
    KnownType("ck::bhalf_t|ck_tile::(?:bf16_t|bfloat16_t)", "bf16"),
    # narrowfp
    KnownType("nfp_bf16", "bf16"),
)


@functools.cache
def match(name: str, size: int) -> KnownType | None:
    for row in TYPES:
        if found := re.fullmatch(row.names, name):
            known = replace(row, count=int(found.groupdict().get("count") or row.count), size=size)
            # Another type of the same name is told by its size. A vector may be padded.
            needed = row.size or known.code_bytes
            padded = row.packed and needed < size <= 1 << (needed - 1).bit_length()
            return known if size == needed or padded else None
    return None


def names_of(type_: gdb.Type) -> list[str]:
    """Return the name of the type itself, and then those of the typedefs that lead to it."""
    inner = names_of(type_.target()) if type_.code == gdb.TYPE_CODE_TYPEDEF else []
    return [*inner, type_.name] if type_.name else inner


def find(type_: gdb.Type) -> KnownType | None:
    size = type_.strip_typedefs().sizeof
    return next(filter(None, (match(name, size) for name in names_of(type_))), None)


def is_amd_scale(known: KnownType) -> bool:
    return known.names == AMD_SCALE.names


def is_ocp_struct(known: KnownType) -> bool:
    return known.names.startswith(OCP_PREFIX)


def number_of(value: gdb.Value) -> float:
    """Return the one number that a plain or narrow scalar holds."""
    value = memory.without_reference(value)
    known = find(value.type)
    if not known:
        if memory.code_of(value.type) not in memory.NUMBERS:
            raise gdb.GdbError(f"expected a number, not {value.type}")
        return float(value.cast(gdb.lookup_type("double")))
    numbers = [number for reading in known.values(value) for number in reading]
    if len(numbers) != 1:
        raise gdb.GdbError(f"expected one number, but {value.type} may hold {len(numbers)}")
    return numbers[0]
