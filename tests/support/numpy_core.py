"""libnarrowfp's conversions on NumPy arrays, with nothing between a test and the C calls."""

import functools
import importlib.util
import os
from ctypes import POINTER, c_double, c_float, c_int, c_uint64
from dataclasses import dataclass, replace
from pathlib import Path

import ml_dtypes
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
spec = importlib.util.spec_from_file_location("capi", ROOT / "python/narrowfp/_capi.py")
capi = importlib.util.module_from_spec(spec)
spec.loader.exec_module(capi)
CallError = capi.CallError

SOURCES = {"f64": np.float64, "f32": np.float32, "bf16": ml_dtypes.bfloat16, "f16": np.float16}
CHOICES = {"rounding": 0, "overflow": 1, "scale_rule": 2, "like": 3}


@functools.cache
def library():
    build = Path(os.environ.get("NARROWFP_BUILD", ROOT / "build"))
    more = {
        "multiply_add": (capi.Status, POINTER(c_uint64), c_int, *[c_uint64] * 3, capi.OPTIONS),
        "largest_finite": (capi.Status, POINTER(c_double), capi.TENSOR, capi.OPTIONS),
        "global_scale": (capi.Status, POINTER(c_float), c_int, c_int, c_double, capi.OPTIONS),
        "producer_version": (capi.c_char_p, c_int),
    }
    return capi.Library(build / "lib/libnarrowfp.so", capi.CORE | more)


def info(name):
    return library().find_format(name)


def options(**given):
    for name in CHOICES.keys() & given.keys():
        given[name] = library().find_choice(CHOICES[name], given[name] or "default")
    return capi.Options(**given)


def bits(array):
    return array.view(f"u{array.itemsize}")


def cast(values, to, source=None, **given):
    """Return the codes of `values` in a plain format."""
    values = np.ascontiguousarray(values)
    codes = np.empty(values.shape, f"u{max(info(to).bits // 8, 1)}")
    arguments = values.ctypes.data, info(source or values.dtype.name).format, values.size
    library().cast(codes.ctypes.data, info(to).format, *arguments, options(**given))
    return codes


@dataclass
class Tensor:
    format: str
    shape: tuple
    data: np.ndarray = None
    scales: np.ndarray = None
    global_scale: float = 0
    global_divides: bool = False
    scale_layout: str = "row-major"
    column_blocks: bool = False
    unpacked: bool = True

    @classmethod
    def of(cls, values):
        return cls(values.dtype.name, values.shape, np.ascontiguousarray(values))

    def struct(self):
        pointers = [None if part is None else part.ctypes.data for part in (self.data, self.scales)]
        layout = library().find_choice(capi.Choice.SCALE_LAYOUT, self.scale_layout)
        flags = self.global_divides, self.column_blocks, self.unpacked
        head = info(self.format).format, len(self.shape), self.shape
        return capi.Tensor(*head, *pointers, layout, self.global_scale, *flags)

    def convert(self, to, layout=None, **given):
        """Return a new tensor, which was full of junk before the library wrote it."""
        target = Tensor(to, self.shape, **layout or {})
        size = capi.TensorSize()
        library().tensor_measure(size, target.struct())
        target.data = np.full((*self.shape[:-1], size.row_bytes), 0xA5, np.uint8)
        target.scales = np.full(size.scale_bytes, 0xA5, np.uint8)
        if info(to).scale == info("f32").format:
            target.scales = target.scales.view(np.uint32)
        struct = target.struct()
        library().convert(struct, self.struct(), options(**given))
        return replace(
            target, global_scale=struct.global_scale, global_divides=struct.global_divides
        )

    def values(self, to="f32", **given):
        return self.convert(to, **given).data.view(SOURCES[to])


def quantize(values, to, layout=None, **given):
    return Tensor.of(values).convert(to, layout, **given)


def global_scale(values, to, **given):
    largest, scale = c_double(), c_float()
    library().largest_finite(largest, Tensor.of(values).struct(), None)
    formats = info(to).format, info(values.dtype.name).format
    library().global_scale(scale, *formats, largest, options(**given))
    return scale.value


def assert_same(actual, expected, inputs):
    """Compare codes, and show the first inputs that went wrong."""
    actual, expected = np.ravel(actual), np.ravel(expected)
    assert actual.size == expected.size > 0
    wrong = np.flatnonzero(actual != expected)
    shown = [
        f"[{at}] {float(np.ravel(inputs)[at]).hex()}: {actual[at]:#x}, not {expected[at]:#x}"
        for at in wrong[:6]
    ]
    assert wrong.size == 0, f"{wrong.size} of {actual.size} differ: " + "; ".join(shown)
