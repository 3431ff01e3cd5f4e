"""safetensors files as arrays of ml_dtypes' types, which the package's NumPy loader lacks."""

import os
from pathlib import Path

import numpy as np
from narrow_oracle import DTYPES
from numpy_tensors import FILE_TYPES
from safetensors import deserialize

CAPTURES = Path(os.environ.get("NARROWFP_CAPTURES", Path(__file__).with_name("h100")))
TYPES = {
    **{f"U{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32)},
    **{stored: DTYPES[name] for name, stored in FILE_TYPES.items()},
}


def read(path):
    return {
        name: np.frombuffer(entry["data"], TYPES[entry["dtype"]]).reshape(entry["shape"])
        for name, entry in deserialize(path.read_bytes())
    }


def assert_same_bits(actual, expected, context=""):
    codes = f"u{expected.itemsize}"
    np.testing.assert_array_equal(actual.view(codes), expected.view(codes), context, strict=True)
