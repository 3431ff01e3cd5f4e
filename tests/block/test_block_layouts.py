"""Packing, scale layouts and the FNUZ repack: everything that moves bytes and rounds nothing."""

import block_model as model
import numpy as np
import pytest
from narrowfp import Tensor, quantize

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

WIDTHS = {"mxfp4": 4, "nvfp4": 4, "e2m1": 4, "mxfp6_e2m3": 6, "mxfp6_e3m2": 6, "e3m2": 6}


def normal(*shape):
    random = np.random.default_rng(9)
    return (random.standard_normal(shape) * 2.0 ** random.integers(-4, 4, shape)).astype(np.float32)


@pytest.mark.parametrize("columns", [1, 2, 3, 33, 35, 64, 131, 4099])
@pytest.mark.parametrize("name", WIDTHS)
def test_rows_are_bit_streams_with_clean_padding(name, columns):
    for values in -np.abs(normal(3, columns)), normal(3, columns).astype(np.float64):
        loose = quantize(values, name, unpacked=True)
        packed = quantize(values, name)
        assert np.array_equal(packed.data, model.pack(loose.data, WIDTHS[name]))
        assert np.array_equal(packed.dequantize(), loose.dequantize())
        assert np.array_equal(quantize(packed, name, unpacked=True).data, loose.data)
        assert np.array_equal(quantize(loose, name).data, packed.data)


@pytest.mark.parametrize("columns", [1, 33, 35])
@pytest.mark.parametrize("name", model.MX)
def test_rows_round_trip(name, columns):
    first = quantize(normal(5, columns), name)
    again = quantize(first.dequantize(), name)
    assert np.array_equal(again.data, first.data)
    assert np.array_equal(again.scales, first.scales)
    assert first.scales.size == 5 * -(-columns // 32)


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 33, 35), (1, 257, 290), (1, 3, 4200)])
@pytest.mark.parametrize("column_blocks", [False, True])
@pytest.mark.parametrize("layout", ["nvidia", "amd"])
@pytest.mark.parametrize("name", ["mxfp4", "mxfp8", "nvfp4"])
def test_scale_layouts_both_ways(name, layout, column_blocks, shape):
    values, direction = normal(*shape), {"column_blocks": column_blocks}
    plain = quantize(values, name, **direction)
    grid = model.block_maxima(values, model.block_shape(name, column_blocks)).shape
    matrices = plain.scales.reshape(grid)
    expected = np.concatenate([model.tile(m.T if column_blocks else m, layout) for m in matrices])

    wanted = direction | {"scale_layout": layout}
    for tiled in quantize(values, name, **wanted), quantize(plain, name, **wanted):
        assert np.array_equal(tiled.scales.ravel(), expected)
        assert np.array_equal(tiled.data, plain.data)
        assert np.array_equal(tiled.dequantize(), plain.dequantize())
        assert np.array_equal(quantize(tiled, name, **direction).scales, plain.scales)


def test_f32_scales_have_no_tiled_layout():
    with pytest.raises(ValueError, match="one-byte scales"):
        quantize(normal(4, 4), "fp8_row", scale_layout="nvidia")


@pytest.mark.parametrize("column_blocks", [False, True])
@pytest.mark.parametrize("name", ["mxfp8", "fp8_tensor", "fp8_row", "fp8_block"])
def test_fnuz_repack_keeps_every_value(name, column_blocks):
    direction = {"column_blocks": column_blocks}
    tensor = quantize(normal(2, 130, 300), name, **direction)
    tensor.data[0, 0, :256] = np.arange(256)
    repacked = quantize(tensor, f"{name}_fnuz", **direction)
    assert np.array_equal(repacked.dequantize("f64"), tensor.dequantize("f64"), equal_nan=True)
    moved = np.flatnonzero(repacked.data != tensor.data)
    assert set(tensor.data.flat[moved]) == {0x7F, 0x80, 0xFF}


def test_fnuz_repack_refuses_a_scale_that_cannot_double():
    scales = np.array([255, 254], np.uint8)
    tensor = Tensor("mxfp8", np.zeros((2, 32), np.uint8), scales)
    with pytest.raises(ValueError, match="row 1, column 0 is too large to double"):
        quantize(tensor, "mxfp8_fnuz")


@pytest.mark.parametrize("shape", [(0,), (0, 32), (4, 0), (2, 0, 5), ()])
@pytest.mark.parametrize("name", model.FORMATS)
def test_empty_tensors_and_scalars(name, shape):
    tensor = quantize(np.full(shape, 1.5, np.float32), name)
    assert tensor.dequantize().ravel() == pytest.approx([1.5] * (shape == ()))
    assert np.array_equal(quantize(tensor, name).scales, tensor.scales)
