"""The inputs of the captures, as codes. Each depends on its name alone, on any machine."""

import hashlib

import numpy as np

# Exponent bits, fraction bits, and the type that holds a code.
FIELDS = {
    "f32": (8, 23, np.uint32),
    "tf32": (8, 23, np.uint32),  # The low bits are set, for the unit to ignore.
    "bf16": (8, 7, np.uint16),
    "f16": (5, 10, np.uint16),
    "e4m3": (4, 3, np.uint8),
    "e5m2": (5, 2, np.uint8),
}
KINDS = ("normal", "wide", "sparse", "cancelling", "underflow", "overflow", "zeros", "specials")


def draw(name, shape, limit):
    """Return integers below `limit`."""
    stream = hashlib.shake_128(name.encode()).digest(4 * int(np.prod(shape)))
    return np.frombuffer(stream, "<u4").reshape(shape).astype(np.int64) % limit


def finite(name, fmt, shape, lowest, highest):
    """Return codes with exponents from `lowest` to `highest`, as far as the format has them."""
    exponent_bits, fraction_bits, code_type = FIELDS[fmt]
    bias = 2 ** (exponent_bits - 1) - 1
    exponent = lowest + draw(name + "exponent", shape, highest - lowest + 1)
    field = np.clip(exponent + bias, 0, 2 * bias + (fmt == "e4m3"))
    fraction = draw(name + "fraction", shape, 2**fraction_bits)
    fraction >>= np.clip(-bias - exponent, 0, fraction_bits)
    magnitude = field << fraction_bits | fraction
    if fmt == "e4m3":
        magnitude = np.minimum(magnitude, 0x7E)
    return (draw(name + "sign", shape, 2) * sign_bit(fmt) | magnitude).astype(code_type)


def sign_bit(fmt):
    return 1 << sum(FIELDS[fmt][:2])


def mostly_zeros(name, fmt, codes, one_in):
    return np.where(draw(name + "kept", codes.shape, one_in) == 0, codes, codes & sign_bit(fmt))


def with_specials(name, fmt, codes, one_in):
    exponent_bits, fraction_bits, code_type = FIELDS[fmt]
    nan = sign_bit(fmt) - 1
    infinity = nan if fmt == "e4m3" else (2**exponent_bits - 1) << fraction_bits
    specials = np.array([infinity, infinity, infinity, infinity, infinity | 1, nan], code_type)
    chosen = specials[draw(name + "which", codes.shape, len(specials))] | codes & sign_bit(fmt)
    return np.where(draw(name + "special", codes.shape, one_in) == 0, chosen, codes)


def operand(name, kind, fmt, accumulator, shape):
    """Return A or B. The names of A end in "a"."""
    top = 2 ** (FIELDS[fmt][0] - 1)
    reach = min(top, 2 ** (FIELDS[accumulator][0] - 2))  # Squared, it is the accumulator's limit.
    lowest, highest = {
        "wide": (-min(reach, 16) - 2, min(reach - 2, 14)),
        "sparse": (-reach - 2, reach - 2),
        "underflow": (-reach - 10, -reach + 2) if reach < top else (-top - 2, -top + 4),
        "overflow": (reach - 5, reach - 1),
    }.get(kind, (-3, 1))
    codes = finite(name, fmt, shape, lowest, highest)
    if kind in ("sparse", "underflow"):
        codes[::2] = mostly_zeros(name, fmt, codes, 3)[::2]
    if kind == "cancelling":
        codes[:, 1::2] = codes[:, ::2] ^ (sign_bit(fmt) if name.endswith("a") else 0)
        codes ^= draw(name + "nudge", shape, 24) == 0
    if kind == "zeros":
        codes = mostly_zeros(name, fmt, codes, shape[1])
        codes[0::4] = 0
        codes[1::4] = sign_bit(fmt)
    if kind == "specials":
        codes = with_specials(name, fmt, codes, 2 * shape[1])
        codes[draw(name + "zero", shape, 8) == 0] = 0
    return codes


def addend(name, kind, fmt, shape):
    """Return C."""
    top = 2 ** (FIELDS[fmt][0] - 1)
    lowest, highest = {
        "normal": (-3, 3),
        "underflow": (-top - FIELDS[fmt][1], -top + 4),
        "overflow": (top - 4, top - 1),
        "zeros": (-top - 8, top - 1),
    }.get(kind, (-min(top, 30), min(top - 2, 20)))
    codes = finite(name, fmt, shape, lowest, highest)
    if kind == "specials":
        return with_specials(name, fmt, codes, 8)
    zeros = draw(name + "zero", shape, 2 if kind in ("zeros", "underflow") else 8) == 0
    return np.where(zeros, codes & sign_bit(fmt), codes)


def library_operand(name, fmt, rows, k, scaling):
    """Return the codes of A or B for a library's product, and their f32 scales."""
    blocks = -(-k // 128)
    shape = {
        "tensor": (1, 1),
        "row": (rows, 1),
        "block": (rows if name == "a" else -(-rows // 128), blocks),
    }[scaling]
    scales = finite(name + "scale", "f32", shape, -6, -2) & 0x7FFFFFFF
    return finite(name, fmt, (rows, k), -4, 3), scales.view(np.float32)
