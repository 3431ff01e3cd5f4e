"""encode, decode and quantize against ml_dtypes, gfloat and plain NumPy."""

import dataclasses
import pickle

import gfloat
import gfloat.formats
import ml_dtypes
import narrowfp
import numpy as np
import pytest
from narrow_oracle import DTYPES
from narrowfp import Tensor

VALUES = np.random.default_rng(2).normal(size=(3, 5, 70)).astype(np.float32)
NARROW = [name for name in DTYPES if name not in ("f64", "f32", "e8m0")]


@pytest.mark.parametrize("name", NARROW)
def test_codes_and_values_are_those_of_ml_dtypes(name):
    dtype = DTYPES[name]
    typed = VALUES.astype(dtype)
    codes = typed.view(f"u{typed.itemsize}")
    for fmt in (name, dtype, typed.dtype, typed.dtype.name):
        np.testing.assert_array_equal(narrowfp.encode(VALUES, fmt), codes, strict=True)
    for values in (
        narrowfp.decode(codes, name),
        narrowfp.decode(codes.tolist(), name),
        narrowfp.decode(typed),
        narrowfp.quantize(VALUES, name).dequantize(),
    ):
        np.testing.assert_array_equal(values, typed.astype(np.float32), strict=True)


@pytest.mark.parametrize(
    ("rounding", "mode"),
    [
        ("nearest-away", gfloat.RoundMode.TiesToAway),
        ("zero", gfloat.RoundMode.TowardZero),
        ("up", gfloat.RoundMode.TowardPositive),
        ("down", gfloat.RoundMode.TowardNegative),
    ],
)
def test_rounding_is_that_of_gfloat(rounding, mode):
    values = np.arange(-60, 60) / 8
    expected = gfloat.round_ndarray(gfloat.formats.format_info_ocp_e2m1, values, mode, sat=True)
    codes = narrowfp.encode(values, "e2m1", rounding=rounding)
    np.testing.assert_array_equal(narrowfp.decode(codes, "e2m1"), expected)


def test_the_other_keywords():
    assert narrowfp.encode(1.0625 + 2**-40, "e4m3") == 0x39  # By way of f32 it would be a tie.
    assert narrowfp.encode(465.0, "e4m3", overflow=None, threads=1) == 0x7E
    assert narrowfp.encode(465.0, "e4m3", overflow="special") == 0x7F
    assert narrowfp.encode(465.0, "e4m3", like="ml_dtypes") == 0x7F
    assert narrowfp.quantize([150.0], "mxfp8").scales == 126
    assert narrowfp.quantize([150.0], "mxfp8", scale_rule="ceil").scales == 127

    def stochastic(seed):
        return narrowfp.encode(np.full(4000, 1.125), "e2m1", rounding="stochastic", seed=seed)

    assert stochastic(1).tobytes() == stochastic(1).tobytes() != stochastic(2**63).tobytes()
    assert narrowfp.decode(stochastic(1), "e2m1").mean() == pytest.approx(1.125, abs=0.02)


def test_the_type_of_decoded_values():
    assert narrowfp.decode([0x3FF0000000000001], "f64") == 1 + 2**-52
    assert narrowfp.decode(np.int8([-64]), "e4m3", dtype="f16").dtype == np.float16
    assert narrowfp.decode([], "e4m3").shape == (0,)
    halves = narrowfp.decode([0x38, 0xC0], "e4m3", dtype=ml_dtypes.bfloat16)
    np.testing.assert_array_equal(halves, np.array([1, -2], ml_dtypes.bfloat16), strict=True)


def test_mxfp4_follows_the_ocp_specification():
    blocks = np.pad(VALUES, [(0, 0), (0, 0), (0, 26)]).reshape(3, 5, 3, 32)
    exponents = np.frexp(np.abs(blocks).max(-1, keepdims=True))[1] - 3
    elements = np.ldexp(blocks, -exponents).astype(ml_dtypes.float4_e2m1fn)
    codes = elements.view(np.uint8).reshape(3, 5, 96)[..., :70]
    values = np.ldexp(elements.astype(np.float32), exponents).reshape(3, 5, 96)[..., :70]

    tensor = narrowfp.quantize(VALUES, "mxfp4")
    assert repr(tensor) == "<narrowfp.Tensor mxfp4 [3, 5, 70]>"
    np.testing.assert_array_equal(tensor.data, codes[..., ::2] | codes[..., 1::2] << 4, strict=True)
    np.testing.assert_array_equal(tensor.scales, exponents[..., 0] + 127)
    np.testing.assert_array_equal(narrowfp.quantize(tensor, "mxfp4", unpacked=True).data, codes)
    for same in (
        tensor,
        pickle.loads(pickle.dumps(tensor)),
        Tensor("mxfp4", tensor.data, np.asfortranarray(tensor.scales)),
        Tensor("mxfp4", codes, tensor.scales, unpacked=True),
        Tensor("mxfp4", codes.view(elements.dtype), tensor.scales.view(ml_dtypes.float8_e8m0fnu)),
        Tensor("mxfp4", tensor.data.tobytes(), tensor.scales.tobytes(), shape=(3, 5, 70)),
        narrowfp.quantize(tensor, "mxfp4", scale_layout="nvidia"),
        narrowfp.quantize(tensor, "mxfp4", scale_layout="amd"),
    ):
        np.testing.assert_array_equal(same.dequantize(), values, strict=True)
        np.testing.assert_array_equal(np.asarray(same), values, strict=True)

    columns = narrowfp.quantize(VALUES.mT, "mxfp4", column_blocks=True)
    np.testing.assert_array_equal(columns.scales, tensor.scales.mT)
    np.testing.assert_array_equal(columns.dequantize(out=np.empty((3, 70, 5))), values.mT)


@pytest.mark.parametrize(
    ("fmt", "shape", "data", "scales"),
    [
        ("mxfp6_e2m3", (2, 33), (2, 25), (2, 2)),
        ("mxfp4", (33,), (17,), (2,)),
        ("mxfp4", (), (1,), (1,)),
        ("mxfp8", (0, 33), (0, 33), (0, 2)),
        ("nvfp4", (2, 0), (2, 0), (2, 0)),
        ("fp8_tensor", (2, 3, 4), (2, 3, 4), ()),
        ("fp8_row", (2, 3, 4), (2, 3, 4), (2, 3, 1)),
        ("fp8_block", (130, 300), (130, 300), (2, 3)),
    ],
)
def test_shapes_of_data_and_scales(fmt, shape, data, scales):
    tensor = narrowfp.quantize(np.full(shape, 3.0), fmt)
    assert (tensor.shape, tensor.data.shape, tensor.scales.shape) == (shape, data, scales)
    np.testing.assert_allclose(tensor.dequantize("f64"), np.full(shape, 3.0), 1e-6, strict=True)


def test_f32_and_global_scales():
    rows = narrowfp.quantize(VALUES, "fp8_row")
    expected = np.abs(VALUES).max(-1, keepdims=True) / np.float32(448)
    np.testing.assert_array_equal(rows.scales, expected, strict=True)
    assert narrowfp.quantize([2688.0 * 4], "nvfp4").global_scale == 4
    assert narrowfp.quantize([6.0], "nvfp4", global_scale=0.5).scales == 0x40
    divided = Tensor("nvfp4", b"\x07", b"\x7e", global_scale=3584, global_divides=True)
    assert divided.dequantize().tolist() == [0.75, 0]


@pytest.mark.parametrize("fmt", ["e4m3", "e2m1", "nvfp4", "fp8_row"])
def test_a_result_is_what_the_constructor_makes(fmt):
    made = narrowfp.quantize(VALUES, fmt, unpacked=True)
    np.testing.assert_equal(vars(made), vars(dataclasses.replace(made)))


BYTES = np.zeros((2, 16), np.uint8)


@pytest.mark.parametrize(
    ("call", "exception", "reason"),
    [
        (lambda: narrowfp.encode([1, np.nan], "e2m1"), narrowfp.Error, r"\b1\b.*NaN"),
        (lambda: narrowfp.encode(1, "e9m9"), ValueError, "e9m9"),
        (lambda: narrowfp.encode(1, "e4m3\0"), ValueError, "null"),
        (lambda: narrowfp.encode(1, None), TypeError, "a name or a dtype"),
        (lambda: narrowfp.encode(1, "mxfp4"), ValueError, "use quantize"),
        (lambda: narrowfp.encode(1, "e4m3", rounding="odd"), ValueError, "nearest-even"),
        (lambda: narrowfp.encode(1, "e4m3", rounding=1), TypeError, "takes a name"),
        (lambda: narrowfp.encode(1, "e4m3", round="up"), TypeError, "keyword 'round'"),
        (lambda: narrowfp.encode(1, "e4m3", seed=-1), ValueError, "seed is -1"),
        (lambda: narrowfp.encode(1, "e4m3", threads=2**32), ValueError, "threads is"),
        (lambda: narrowfp.quantize(1, "nvfp4", global_scale=1e-50), ValueError, "positive"),
        (lambda: narrowfp.decode([1, 256], "e4m3"), ValueError, r"0x100, at \[1\], is no 8-bit"),
        (lambda: narrowfp.decode([-1], "e4m3"), ValueError, "is no 8-bit code"),
        (lambda: narrowfp.decode(b"\x21", "e2m1"), ValueError, "for packed data"),
        (lambda: narrowfp.decode([1.0], "e4m3"), TypeError, "must be integers, not f64"),
        (lambda: narrowfp.decode([2**64], "f64"), TypeError, "must be integers from 0 to"),
        (lambda: narrowfp.decode(BYTES, "bf16"), TypeError, "have 16 bits"),
        (lambda: narrowfp.decode(BYTES), TypeError, "pass fmt"),
        (lambda: narrowfp.decode(BYTES, "e4m3", dtype="bf16"), TypeError, "no type for bf16"),
        (lambda: Tensor("mxfp4", BYTES), ValueError, "needs scales"),
        (lambda: Tensor("e2m1", BYTES, b"."), ValueError, "has no scales"),
        (lambda: Tensor("mxfp4", BYTES, b"."), ValueError, "needs 2 bytes of scales, not 1"),
        (lambda: Tensor("mxfp4", BYTES, [1.0, 1.0]), TypeError, "scales in e8m0, not f64"),
        (lambda: Tensor("fp8_row", BYTES, np.int32([1, 1])), TypeError, "scales in f32, not i32"),
        (lambda: Tensor("e4m3", [0x38, 0x40]), TypeError, "pass data as uint8"),
        (lambda: Tensor("mxfp8", BYTES.repeat(16, 1)[:, :96], BYTES.T[:3]), ValueError, "transp"),
        (lambda: Tensor("e2m1", BYTES, shape=(2, 33)), ValueError, "needs 34 bytes of data"),
        (lambda: Tensor("e2m1", BYTES, shape=(-1, 32)), ValueError, "is -1"),
        (lambda: Tensor("e2m1", b"\x21", unpacked=True), ValueError, "no 4-bit code"),
        (lambda: Tensor("mxfp4", BYTES, b"..", global_scale=2), ValueError, "only nvfp4"),
    ],
)
def test_refusals(call, exception, reason):
    with pytest.raises(exception, match=reason) as caught:
        call()
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
