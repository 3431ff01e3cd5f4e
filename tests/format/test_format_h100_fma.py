"""An H100's fma.rn, on inputs among which rounding through f32 gives another answer."""

from ctypes import c_uint64

import numpy as np
import pytest
from numpy_core import SOURCES, assert_same, info, library
from safetensors import deserialize


@pytest.mark.parametrize("name", ["f16", "bf16"])
def test_multiply_add(shared, name):
    file = dict(deserialize((shared / f"hardware/h100/fma_{name}.safetensors").read_bytes()))
    a, b, c, expected = (np.frombuffer(file[key]["data"], np.uint16) for key in "abcd")
    actual, result, number = np.empty_like(expected), c_uint64(), info(name).format
    for at, operands in enumerate(zip(a.tolist(), b.tolist(), c.tolist(), strict=True)):
        library().multiply_add(result, number, *operands, None)
        actual[at] = result.value
    # The GPU has one code for every NaN.
    actual[np.isnan(actual.view(SOURCES[name]))] = 0x7FFF
    assert_same(actual, expected, a.view(SOURCES[name]))
