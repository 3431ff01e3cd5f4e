"""The formats against gfloat and ml_dtypes, which describe them for themselves."""

import gfloat
import ml_dtypes
import numpy as np
import pytest
from bitwise import assert_same_values
from gfloat_formats import GFLOAT, ROUND_MODES
from narrowfp import decode, encode

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

FP8 = "e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e4m3b11fnuz", "e4m3", "e3m4", "e8m0fnu"
ML_DTYPES = ["float4_e2m1fn", "float6_e2m3fn", "float6_e3m2fn", *(f"float8_{end}" for end in FP8)]


def all_codes(width):
    return np.arange(1 << width, dtype=np.uint16 if width > 8 else np.uint8)


@pytest.mark.parametrize("name", [*ML_DTYPES, "bfloat16"])
def test_a_name_means_what_it_does_in_ml_dtypes(name):
    codes = all_codes(ml_dtypes.finfo(name).bits)
    expected = codes.view(getattr(ml_dtypes, name)).astype(np.float64)
    assert_same_values(decode(codes, name), expected, codes)


@pytest.mark.parametrize("rounding", ROUND_MODES)
@pytest.mark.parametrize("name", [name for name in GFLOAT if GFLOAT[name].k <= 16])
def test_boundaries(name, rounding):
    described = GFLOAT[name]
    points = gfloat.decode_ndarray(described, all_codes(described.k).astype(np.int64))
    points = np.unique(points[np.isfinite(points)])
    past = 2 * points[-1] - points[-2]
    points = np.concatenate([[-past], points, [past]])
    points = np.concatenate([points, (points[1:] + points[:-1]) / 2])
    # gfloat takes a floating-point logarithm, which cannot tell a double's neighbours apart.
    near = [np.nextafter(points.astype(np.float32), way) for way in (np.inf, -np.inf)]
    values = np.concatenate([points, *near, [-0.0]])

    for overflow in ["saturate", "special"][: 1 + (described.num_nans > 0)]:
        expected = gfloat.round_ndarray(
            described, values, ROUND_MODES[rounding], sat=overflow == "saturate"
        )
        codes = encode(values, name, rounding=rounding, overflow=overflow)
        assert_same_values(decode(codes, name), expected, values)
