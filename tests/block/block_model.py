"""The block formats, written again from their definitions. gfloat does the rounding."""

import gfloat
import ml_dtypes
import numpy as np
from gfloat import RoundMode
from gfloat_formats import GFLOAT

FNUZ = gfloat.FormatInfo(
    "e4m3fnuz",
    8,
    4,
    bias=8,
    is_signed=True,
    domain=gfloat.Domain.Finite,
    has_nz=False,
    num_high_nans=0,
    has_subnormals=True,
    is_twos_complement=False,
)
E4M3 = GFLOAT["e4m3"], ml_dtypes.float8_e4m3fn
E2M1 = GFLOAT["e2m1"], ml_dtypes.float4_e2m1fn
E4M3FNUZ = FNUZ, ml_dtypes.float8_e4m3fnuz
INT8 = None, np.int8

# The element, and the rows and columns that share a scale.
MX = {
    "mxfp8": (E4M3, 1, 32),
    "mxfp8_e5m2": ((GFLOAT["e5m2"], ml_dtypes.float8_e5m2), 1, 32),
    "mxfp6_e2m3": ((GFLOAT["e2m3"], ml_dtypes.float6_e2m3fn), 1, 32),
    "mxfp6_e3m2": ((GFLOAT["e3m2"], ml_dtypes.float6_e3m2fn), 1, 32),
    "mxfp4": (E2M1, 1, 32),
    "mxint8": (INT8, 1, 32),
    "mxfp8_fnuz": (E4M3FNUZ, 1, 32),
}
FORMATS = MX | {"nvfp4": (E2M1, 1, 16)}
for suffix, element in ("", E4M3), ("_fnuz", E4M3FNUZ):
    FORMATS[f"fp8_tensor{suffix}"] = element, None, None
    FORMATS[f"fp8_row{suffix}"] = element, 1, 1 << 30
    FORMATS[f"fp8_block{suffix}"] = element, 128, 128

ROUNDINGS = {
    None: (RoundMode.TiesToEven, np.rint),
    "zero": (RoundMode.TowardZero, np.trunc),
    "up": (RoundMode.TowardPositive, np.ceil),
    "down": (RoundMode.TowardNegative, np.floor),
}


def largest_of(element):
    return 127 / 64 if element is INT8 else element[0].max


def encode(element, scaled, rounding=None):
    mode, to_integer = ROUNDINGS[rounding]
    if element is INT8:
        return np.clip(to_integer(scaled * 64), -127, 127).astype(np.int8).view(np.uint8)
    rounded = gfloat.round_ndarray(element[0], scaled.astype(np.float64), mode, sat=True)
    return rounded.astype(element[1]).view(np.uint8)


def decode(element, codes):
    return codes.view(element[1]).astype(np.float64) / (64 if element is INT8 else 1)


def block_shape(name, column_blocks):
    return FORMATS[name][:0:-1] if column_blocks else FORMATS[name][1:]


def block_maxima(values, block):
    largest = np.abs(values)
    for axis, size in zip((-2, -1), block, strict=True):
        largest = np.maximum.reduceat(largest, np.arange(0, values.shape[axis], size), axis)
    return largest


def spread(scales, block, shape):
    """Each element's scale."""
    rows, columns = (
        np.arange(length) // size for length, size in zip(shape[-2:], block, strict=True)
    )
    return scales[..., rows[:, None], columns]


def mx_scales(element, largest, rule):
    half, exponent = np.frexp(largest)
    top_half, top_exponent = np.frexp(largest_of(element))
    precision = 7 if element is INT8 else element[0].precision
    higher = {
        "floor": False,
        "even": half >= 1 - 2.0 ** -(precision + 1),
        "rceil": half > top_half,
        "ceil": half > 0.5,
    }[rule or "floor"]
    codes = np.where(largest == 0, 0, np.clip(127 + exponent - top_exponent + higher, 0, 254))
    return np.where(np.isfinite(largest), codes, 255).astype(np.uint8)


def ratio(largest, limit):
    quotient = np.clip(largest / limit, 2.0**-149, np.finfo(np.float32).max)
    return np.where(largest == 0, 1, quotient).astype(np.float32)


def quantize(values, name, rule=None, rounding=None, column_blocks=False):
    """Return the codes, the stored scales, the global scale, and what they all decode to."""
    element, wide = FORMATS[name][0], values.astype(np.float64)
    working = np.float64 if values.dtype == np.float64 else np.float32
    overall, global_scale = np.abs(wide[np.isfinite(wide)]).max(initial=0), None
    if name.startswith("fp8_tensor"):
        stored = factors = ratio(overall, largest_of(element)).reshape(1)
    else:
        block = block_shape(name, column_blocks)
        largest = block_maxima(wide, block)
        if name in MX:
            stored = mx_scales(element, largest, rule)
            factors, working = np.where(stored == 255, np.nan, 2.0 ** (stored - 127.0)), np.float64
        elif name == "nvfp4":
            global_scale = ratio(overall, 6 * 448)
            wanted = (largest / (np.float32(6) * global_scale)).astype(np.float32)
            stored = encode(E4M3, np.where(wanted == 0, 1, np.maximum(wanted, 2.0**-9)))
            stored[~np.isfinite(largest)] = 0x7F
            factors = decode(E4M3, stored).astype(np.float32) * global_scale
        else:
            stored = factors = ratio(largest, largest_of(element))
            stored[~np.isfinite(largest)] = np.nan
        factors = spread(factors, block, values.shape)

    scaled = values.astype(working) / factors
    # A quotient that underflows is still not zero.
    scaled = np.where((scaled == 0) & (wide != 0), np.copysign(2.0**-140, wide), scaled)
    if name.startswith("fp8_tensor"):
        codes = encode(element, np.where(np.isnan(scaled), np.nan, scaled), rounding)
    else:
        codes = encode(element, np.where(np.isnan(scaled), 0, scaled), rounding)
    decoded = decode(element, codes).astype(factors.dtype) * factors
    return codes, stored.view(f"u{stored.itemsize}"), global_scale, decoded


def pack(codes, bits):
    """A little-endian bit stream for each row."""
    stream = np.unpackbits(codes[..., None], -1, bits, "little").reshape(*codes.shape[:-1], -1)
    return np.packbits(stream, -1, "little")


def tile(scales, layout):
    """One matrix of scales, by the reshapes and transposes that torchao and aiter use."""
    rows, columns = {"nvidia": (128, 4), "amd": (256, 8)}[layout]
    padded = np.pad(scales, ((0, -scales.shape[0] % rows), (0, -scales.shape[1] % columns)))
    across = padded.shape[1] // columns
    if layout == "nvidia":
        return padded.reshape(-1, 4, 32, across, 4).transpose(0, 3, 2, 1, 4).ravel()
    return padded.reshape(-1, 2, 16, across, 2, 4).transpose(0, 3, 5, 2, 4, 1).ravel()
