"""What codes mean according to ml_dtypes, and how NumPy packs them. None of it is our code."""

import ml_dtypes
import numpy as np

DTYPES = {
    "f64": np.float64,
    "f32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "e4m3b11fnuz": ml_dtypes.float8_e4m3b11fnuz,
    "e4m3ieee": ml_dtypes.float8_e4m3,
    "e3m4": ml_dtypes.float8_e3m4,
    "e2m3": ml_dtypes.float6_e2m3fn,
    "e3m2": ml_dtypes.float6_e3m2fn,
    "e2m1": ml_dtypes.float4_e2m1fn,
    "e8m0": ml_dtypes.float8_e8m0fnu,
}


def bits_of(name):
    return ml_dtypes.finfo(DTYPES[name]).bits


def widen(array):
    with np.errstate(invalid="ignore"):
        return np.asarray(array).astype(np.float64)


def decode(data, name, packed=False):
    """The values of the bytes along the last axis: a dense stream, or else whole bytes a code."""
    data = np.ascontiguousarray(data).view(np.uint8)
    bits = bits_of(name)
    if bits < 8 and packed:
        stream = np.unpackbits(data, axis=-1, bitorder="little")
        stream = stream[..., : stream.shape[-1] // bits * bits].reshape(*data.shape[:-1], -1, bits)
        data = np.packbits(stream, axis=-1, bitorder="little")[..., 0]
    elif bits < 8:
        data = data & (2**bits - 1)
    return widen(data.view(DTYPES[name]))


def assert_same(actual, expected, context=""):
    """Equal values and equal signs of zero; any NaN equals any other."""
    actual, expected = widen(actual), widen(expected)
    np.testing.assert_array_equal(actual, expected, err_msg=context, strict=True)
    zeros = expected == 0
    np.testing.assert_array_equal(np.signbit(actual[zeros]), np.signbit(expected[zeros]), context)
