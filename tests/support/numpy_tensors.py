"""Tensors quantised and saved by NumPy alone, for tests to tamper with. None of it is our code."""

import functools
import json
import struct
from dataclasses import dataclass, replace

import ml_dtypes
import numpy as np
from narrow_oracle import DTYPES, bits_of, widen

# Element, scale, and the rows and columns that share a scale; None is all of them.
BLOCKS = {
    "mxfp8": ("e4m3", "e8m0", (1, 32)),
    "mxfp8_e5m2": ("e5m2", "e8m0", (1, 32)),
    "mxfp6_e2m3": ("e2m3", "e8m0", (1, 32)),
    "mxfp6_e3m2": ("e3m2", "e8m0", (1, 32)),
    "mxfp4": ("e2m1", "e8m0", (1, 32)),
    "nvfp4": ("e2m1", "e4m3", (1, 16)),
    "fp8_row": ("e4m3", "f32", (1, None)),
    "fp8_block": ("e4m3", "f32", (128, 128)),
}
FILE_TYPES = {
    **{name: name.upper() for name in ("f64", "f32", "f16", "bf16")},
    **{name: "F8_" + name.upper() for name in ("e4m3", "e5m2", "e4m3fnuz", "e5m2fnuz")},
}


def largest(name):
    return float(ml_dtypes.finfo(DTYPES[name]).max)


@functools.cache
def grid(name):
    """The finite magnitudes of a format of up to 16 bits, in order of code, and one step more."""
    codes = np.arange(2 ** (bits_of(name) - 1), dtype=f"u{np.dtype(DTYPES[name]).itemsize}")
    values = widen(codes.view(DTYPES[name]))
    values = values[np.isfinite(values)]
    return np.append(values, 2 * values[-1] - values[-2])


def rounded(x, name, rounding="nearest-even", saturate=True):
    """Round once, by searching a table."""
    x = widen(x)
    if bits_of(name) > 16:
        return x.astype(DTYPES[name])
    steps, size = grid(name), np.abs(x)
    below = np.clip(np.searchsorted(steps, size, "right") - 1, 0, len(steps) - 2)
    excess = 2 * size - steps[below] - steps[below + 1]
    inexact = size > steps[below]
    goes_away = {
        "nearest-even": (excess > 0) | ((excess == 0) & (below % 2 == 1)),
        "nearest-away": excess >= 0,
        "nearest-zero": excess > 0,
        "zero": False,
        "down": inexact & (x < 0),
    }[rounding]
    result = steps[below + goes_away]
    result = np.where(result == steps[-1], steps[-2] if saturate else np.inf, result)
    with np.errstate(invalid="ignore", over="ignore"):
        return np.copysign(result, x).astype(np.float32).astype(DTYPES[name])


@dataclass(frozen=True)
class Stored:
    format: str
    elements: np.ndarray  # In the element's own dtype.
    scales: np.ndarray | None = None  # In the scale's.
    global_scale: np.float32 | None = None
    record: dict | None = None  # More for the file to say about it.

    def but(self, **changes):
        return replace(self, **changes)

    def factors(self):
        """The scale of each element."""
        if self.scales is None:
            return np.float32(1)
        rows, columns = self.elements.shape[-2:]
        down, across = BLOCKS[self.format][2]
        scales = self.scales.astype(np.float32)
        if self.global_scale is not None:
            scales = scales * self.global_scale
        return scales.repeat(down, -2).repeat(across or columns, -1)[..., :rows, :columns]

    def values(self):
        with np.errstate(all="ignore"):
            return self.elements.astype(np.float32) * self.factors()


def block_maxima(x, block):
    down, across = block[0], block[1] or x.shape[-1]
    maxima = np.maximum.reduceat(np.abs(x), np.arange(0, x.shape[-1], across), -1)
    return np.maximum.reduceat(maxima, np.arange(0, x.shape[-2], down), -2)


def power_of_two_scales(maxima, element, rule):
    top = np.floor(np.log2(largest(element)))
    fraction, exponent = np.frexp(maxima)
    doubled = {
        "floor": False,
        "even": 2 * fraction >= 2 - 2.0 ** -(ml_dtypes.finfo(DTYPES[element]).nmant + 1),
        "rceil": 2 * fraction > largest(element) / 2**top,
        "ceil": 2 * fraction > 1,
    }[rule]
    codes = np.where(maxima == 0, 0, np.clip(exponent - 1 - top + doubled + 127, 0, 254))
    return codes.astype(np.uint8).view(DTYPES["e8m0"])


def with_scales(x, name, rule="floor"):
    """Scales for `x`, and the quotients that are yet to be rounded."""
    if name not in BLOCKS:
        return Stored(name, x)
    element, scale, block = BLOCKS[name]
    x = x.astype(np.float32)
    maxima = block_maxima(x, block)
    if scale == "e8m0":
        scaled = Stored(name, x, power_of_two_scales(maxima, element, rule))
    elif scale == "f32":
        scaled = Stored(name, x, np.where(maxima == 0, 1, maxima / np.float32(448)))
    else:
        whole = maxima.max() / np.float32(2688)
        scales = np.where(maxima == 0, 1, np.maximum(maxima / (np.float32(6) * whole), 2.0**-9))
        scaled = Stored(name, x, rounded(scales, "e4m3"), whole)
    return scaled.but(elements=x / scaled.factors())


def element_of(name):
    return BLOCKS[name][0] if name in BLOCKS else name


def quantize(x, name, rule="floor", **how):
    scaled = with_scales(x, name, rule)
    return scaled.but(elements=rounded(scaled.elements, element_of(name), **how))


def packed(elements, bits):
    stream = np.unpackbits(elements.view(np.uint8)[..., None], -1, bits, "little")
    return np.packbits(stream.reshape(*elements.shape[:-1], -1), -1, "little")


def tile_offsets(layout, rows, columns):
    """Where each scale of a matrix lies in a vendor's order, and the padded shape."""
    r, c = np.indices((rows, columns))
    if layout == "nvidia":
        shape = (-(-rows // 128) * 128, -(-columns // 4) * 4)
        tile = r // 128 * (shape[1] // 4) + c // 4
        return 512 * tile + 16 * (r % 32) + 4 * (r % 128 // 32) + c % 4, shape
    shape = (-(-rows // 256) * 256, -(-columns // 8) * 8)
    tile = r // 32 * (shape[1] // 8) + c // 8
    return 256 * tile + 64 * (c % 4) + 4 * (r % 16) + 2 * (c % 8 // 4) + r % 32 // 16, shape


def swizzled(scales, layout):
    offsets, shape = tile_offsets(layout, *scales.shape[-2:])
    tiles = np.zeros((*scales.shape[:-2], shape[0] * shape[1]), np.uint8)
    tiles[..., offsets] = scales.view(np.uint8)
    return tiles.reshape(*scales.shape[:-2], *shape).view(scales.dtype)


def file_type(array):
    if array.dtype.kind in "iu":
        return f"{array.dtype.kind.upper()}{8 * array.itemsize}"
    name = next(name for name, dtype in DTYPES.items() if array.dtype == dtype)
    return FILE_TYPES.get(name, "U8")


def save(path, tensors):
    """Write arrays and `Stored` tensors as safetensors, in narrowfp's convention."""
    arrays, metadata = {}, {"narrowfp.layout": "1"}
    for name, tensor in tensors.items():
        if not isinstance(tensor, Stored):
            arrays[name] = tensor
            continue
        elements, bits = np.ascontiguousarray(tensor.elements), bits_of(element_of(tensor.format))
        arrays[name] = packed(elements, bits) if bits < 8 else elements
        if tensor.scales is not None:
            arrays[name + "_scale"] = tensor.scales
        if tensor.global_scale is not None:
            ending = "_global_scale" if "global_divides" in (tensor.record or {}) else "_scale_2"
            arrays[name + ending] = np.array(tensor.global_scale, np.float32)
        record = {"format": tensor.format, "shape": elements.shape, **(tensor.record or {})}
        metadata["narrowfp.tensor." + name] = json.dumps(record)

    header, end = {"__metadata__": metadata}, 0
    for name, array in arrays.items():
        span = [end, end := end + array.nbytes]
        header[name] = {"dtype": file_type(array), "shape": array.shape, "data_offsets": span}
    text = json.dumps(header).encode()
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        file.writelines(array.tobytes() for array in arrays.values())
    return path
