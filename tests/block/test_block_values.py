"""Codes, scales and decoded values of every block format."""

import functools

import block_model as model
import gfloat
import hard_inputs
import numpy as np
import pytest
from numpy_core import (
    SOURCES,
    CallError,
    Tensor,
    assert_same,
    bits,
    capi,
    global_scale,
    library,
    quantize,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

RULES = ["floor", "even", "rceil", "ceil"]
KINDS = ["random", "ties", "zero", "tiny", "huge", "nan", "inf"]


@functools.cache
def hard(kind, source):
    return hard_inputs.make(kind, source)[:, :35]


def one_nan(values):
    return bits(np.where(np.isnan(values), np.nan, values))


def check(values, name, rule=None, rounding=None, column_blocks=False):
    codes, scales, overall, decoded = model.quantize(values, name, rule, rounding, column_blocks)
    layout = {"column_blocks": column_blocks}
    actual = quantize(values, name, layout, scale_rule=rule, rounding=rounding)
    assert actual.global_scale == overall
    assert_same(actual.scales, scales, scales)
    assert_same(actual.data, codes, values)
    for target in "f64", "f32", "bf16":
        expected = decoded.astype(SOURCES[target]).astype(np.float64)
        assert_same(one_nan(actual.values(target).astype(np.float64)), one_nan(expected), decoded)


@pytest.mark.parametrize("source", ["f32", "bf16", "f16"])
@pytest.mark.parametrize("name", model.FORMATS)
def test_hard_blocks(name, source):
    for kind in KINDS:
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
        assert np.array_equal(quantize(block, name).values("f64"), expected)


@pytest.mark.parametrize("name", model.FORMATS)
def test_one_element_reads_as_the_array_does(name):
    values = np.random.default_rng(7).standard_normal((2, 33, 35), np.float32)
    tensor = quantize(values, name, {"unpacked": False, "column_blocks": True})
    element, struct, expected = capi.Element(), tensor.struct(), tensor.values("f64").ravel()
    for index in range(0, values.size, 7):
        library().tensor_element(element, struct, index)
        assert element.value == expected[index] == np.float32(element.unscaled * element.scale)


@pytest.mark.parametrize("rounding", [None, "stochastic"])
@pytest.mark.parametrize("name", [*model.FORMATS, "e4m3"])
def test_pieces_equal_the_whole(name, rounding):
    values = np.random.default_rng(8).standard_normal((200, 300), np.float32)
    given = {"rounding": rounding, "seed": 3}
    whole = quantize(values, name, **given).values()
    if name.startswith(("nvfp4", "fp8_tensor")):
        given["global_scale"] = global_scale(values, name)
    cuts = [(0, 300)] if name.startswith("fp8_row") else [(0, 128), (128, 300)]
    for top, bottom in (0, 128), (128, 200):
        for left, right in cuts:
            place = {"first_index": top * 300 + left, "row_stride": 300}
            piece = quantize(values[top:bottom, left:right], name, **given, **place)
            assert np.array_equal(piece.values(), whole[top:bottom, left:right])


@pytest.mark.parametrize("name", model.FORMATS)
def test_stochastic_rounding_takes_a_neighbour(name):
    values = hard("random", "f32")
    down, codes, up = (
        quantize(values, name, rounding=rounding).data for rounding in ("down", "stochastic", "up")
    )
    assert np.all((codes == down) | (codes == up))
    assert 0.4 < np.mean(codes[down != up] == up[down != up]) < 0.6


@pytest.mark.parametrize("name", model.FORMATS)
def test_one_block_format_to_another_goes_by_value(name):
    for kind in "random", "huge":
        source = quantize(hard(kind, "f32"), "mxfp6_e3m2", scale_rule="ceil")
        actual = source.convert(name, rounding="nearest-even")
        values = source.values("f64" if kind == "huge" else "f32")
        if kind == "random" or name in model.MX:
            assert_same(actual.data, quantize(values, name).data, values)
        assert np.array_equal(actual.scales, quantize(values, name).scales)


def test_every_scale_byte_decodes_exactly():
    codes = np.tile(np.arange(32, dtype=np.uint8) * 8 + 3, (256, 1))
    tensor = Tensor("mxfp8", codes.shape, codes, np.arange(256, dtype=np.uint8))
    scales = np.append(2.0 ** np.arange(-127, 128), np.nan)
    expected = model.decode(model.E4M3, codes) * scales[:, None]
    assert_same(one_nan(tensor.values("f64")), one_nan(expected), codes)
    largest = np.finfo(np.float32).max
    toward_zero = np.clip(expected, -largest, largest)
    assert np.array_equal(tensor.values("f32", rounding="zero"), toward_zero, equal_nan=True)


def test_options_that_make_no_sense_are_refused():
    values = np.ones((2, 32), np.float32)
    with pytest.raises(CallError, match="a scale rule chooses a power of two"):
        quantize(values, "nvfp4", scale_rule="even")
    with pytest.raises(CallError, match="expected a finite number above 0"):
        quantize(values, "nvfp4", global_scale=-1)
    with pytest.raises(CallError, match="neither infinity nor NaN"):
        quantize(values, "mxfp4", overflow="special")
