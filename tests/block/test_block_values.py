"""Codes, scales and decoded values of every block format."""

import block_model as model
import gfloat
import hard_inputs
import numpy as np
import pytest
from bitwise import assert_same_bits, assert_same_values
from narrow_oracle import DTYPES
from narrowfp import Tensor, quantize

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

RULES = ["floor", "even", "rceil", "ceil"]


def hard(kind, source):
    return hard_inputs.make(kind, source)[:, :35]


def check(values, name, rule=None, rounding=None, column_blocks=False):
    codes, scales, overall, decoded = model.quantize(values, name, rule, rounding, column_blocks)
    layout = {"column_blocks": column_blocks, "unpacked": True}
    actual = quantize(values, name, **layout, scale_rule=rule, rounding=rounding)
    assert actual.global_scale == overall
    assert_same_bits(actual.scales, scales, scales)
    assert_same_bits(actual.data, codes, values)
    for dtype in DTYPES["f64"], DTYPES["f32"], DTYPES["bf16"]:
        assert_same_values(actual.dequantize(dtype), decoded.astype(dtype), decoded)


@pytest.mark.parametrize("source", ["f32", "bf16", "f16"])
@pytest.mark.parametrize("name", model.FORMATS)
def test_hard_blocks(name, source):
    for kind in hard_inputs.KINDS:
        for rule in RULES if name in model.MX and kind in ("ties", "tiny", "huge") else [None]:
            check(hard(kind, source), name, rule)


@pytest.mark.parametrize("name", model.FORMATS)
def test_f64_is_not_rounded_to_f32_first(name):
    ties = hard("ties", "f32")[::8].astype(np.float64)
    for values in ties * (1 + 2.0**-30), ties * (1 - 2.0**-30), ties * 2.0**130, ties * 2.0**-150:
        for rule in RULES if name in model.MX else [None]:
            check(values, name, rule)


@pytest.mark.parametrize("rounding", ["zero", "up", "down"])
@pytest.mark.parametrize("name", model.FORMATS)
def test_directed_rounding(name, rounding):
    values = hard("random", "f32").copy()
    values[:8, :3] = [1e30, 1e-40, -1e-40]
    check(values, name, rounding=rounding)


@pytest.mark.parametrize("column_blocks", [False, True])
@pytest.mark.parametrize("name", model.FORMATS)
def test_shapes_and_axes(name, column_blocks):
    random = np.random.default_rng(5)
    for shape in (1, 1), (33, 1), (3, 33), (2, 35, 35), (2, 1, 32, 64), (130, 129), (2, 4100):
        values = random.standard_normal(shape) * 2.0 ** random.integers(-6, 6, shape)
        check(values.astype(np.float32), name, column_blocks=column_blocks)
        if values.size < 5000:
            check(values, name, column_blocks=column_blocks)


@pytest.mark.parametrize(
    ("name", "largest", "scales"),
    [
        ("mxfp4", 4, [127, 127, 127, 127]),
        ("mxfp4", 5, [127, 127, 127, 128]),
        ("mxfp4", 6, [127, 127, 127, 128]),
        ("mxfp4", 6.5, [127, 127, 128, 128]),
        ("mxfp4", 7, [127, 128, 128, 128]),
        ("mxfp4", 1023.99994, [134, 135, 135, 135]),
        ("mxfp8", 150, [126, 126, 126, 127]),
        ("mxfp8", 448, [127, 127, 127, 128]),
        ("mxfp8", 449, [127, 127, 128, 128]),
        ("mxfp8", 480, [127, 127, 128, 128]),
        ("mxfp8", 496, [127, 128, 128, 128]),
    ],
)
def test_scale_bytes_that_torchao_gives(name, largest, scales):
    values = np.array([largest], np.float32)
    assert [quantize(values, name, scale_rule=rule).scales[0] for rule in RULES] == scales


@pytest.mark.parametrize("name", ["mxfp8_e4m3", "mxfp8_e5m2", "mxfp6_e2m3", "mxfp4_e2m1"])
def test_gfloat_has_the_same_mx_blocks(name):
    described = getattr(gfloat.formats, f"format_info_{name}")
    for block in np.random.default_rng(6).standard_normal((16, 32)) * 100:
        expected = gfloat.quantize_block(described, block, gfloat.compute_scale_amax)
        assert np.array_equal(quantize(block, name).dequantize("f64"), expected)


@pytest.mark.parametrize("name", model.FORMATS)
def test_stochastic_rounding_takes_a_neighbour(name):
    values = hard("random", "f32")
    down, codes, up = (
        quantize(values, name, unpacked=True, rounding=rounding).data
        for rounding in ("down", "stochastic", "up")
    )
    assert np.all((codes == down) | (codes == up))
    assert 0.4 < np.mean(codes[down != up] == up[down != up]) < 0.6


@pytest.mark.parametrize("name", model.FORMATS)
def test_one_block_format_to_another_goes_by_value(name):
    for kind in "random", "huge":
        source = quantize(hard(kind, "f32"), "mxfp6_e3m2", scale_rule="ceil")
        actual = quantize(source, name, rounding="nearest-even")
        values = source.dequantize("f64" if kind == "huge" else "f32")
        if kind == "random" or name in model.MX:
            assert np.array_equal(actual.data, quantize(values, name).data)
        assert np.array_equal(actual.scales, quantize(values, name).scales)


def test_every_scale_byte_decodes_exactly():
    codes = np.tile(np.arange(32, dtype=np.uint8) * 8 + 3, (256, 1))
    tensor = Tensor("mxfp8", codes, np.arange(256, dtype=np.uint8))
    scales = np.append(2.0 ** np.arange(-127, 128), np.nan)
    expected = model.decode(model.E4M3, codes) * scales[:, None]
    assert_same_values(tensor.dequantize("f64"), expected, codes)
    largest = np.finfo(np.float32).max
    toward_zero = np.clip(expected, -largest, largest)
    assert np.array_equal(
        quantize(tensor, "f32", rounding="zero").dequantize(), toward_zero, equal_nan=True
    )


def test_options_that_make_no_sense_are_refused():
    values = np.ones((2, 32), np.float32)
    with pytest.raises(ValueError, match="a scale rule chooses a power of two"):
        quantize(values, "nvfp4", scale_rule="even")
    with pytest.raises(ValueError, match="neither infinity nor NaN"):
        quantize(values, "mxfp4", overflow="special")


@pytest.mark.parametrize(
    ("value", "options", "expected"),
    [
        (2**60 + 1, {"rounding": "up"}, 2**60 + 2**57),
        (2**60 + 2**56 + 1, {}, 2**60 + 2**57),  # Just past a tie.
        (2**60 + 2**56, {}, 2**60),
        (-(2**60) + 1, {"rounding": "zero"}, -(2**59) * 448 // 256),  # In the binade below.
    ],
)
def test_an_integer_that_no_double_holds_is_rounded_once(value, options, expected):
    quantized = quantize(np.array([value], np.int64), "mxfp8", **options)
    assert quantized.dequantize(np.float64).tolist() == [expected]
