"""What every preset must do, and the scales of those that cannot be run without a GPU."""

import hard_inputs
import numpy as np
import pytest
from bitwise import assert_same_bits, bits
from narrowfp import encode, quantize

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

FP8 = "fp8_tensor fp8_row fp8_block"
MX = "mxfp8 mxfp8_e5m2 mxfp6_e2m3 mxfp6_e3m2 mxfp4"
BLOCK_FORMATS = {
    "torchao": f"{MX} nvfp4 {FP8} fp8_tensor_fnuz fp8_row_fnuz fp8_block_fnuz",
    "ggml": "mxfp4 nvfp4",
    "compressed-tensors": f"mxfp8 mxfp6_e2m3 mxfp4 nvfp4 {FP8}",
    "modelopt": f"mxfp8 mxfp4 nvfp4 {FP8}",
    "quark": f"{MX} mxint8 nvfp4 fp8_tensor fp8_row",
    "transformer-engine": "mxfp8 mxfp8_e5m2 nvfp4 fp8_tensor fp8_block",
    "triton": "mxfp8 mxfp8_e5m2 mxfp4 nvfp4",
    "aiter": "mxfp8 mxfp4 fp8_tensor fp8_row mxfp8_fnuz fp8_tensor_fnuz fp8_row_fnuz",
}
PAIRS = [(like, name) for like, names in BLOCK_FORMATS.items() for name in names.split()]


def block(*values):
    return np.array([[*values, *[0] * (32 - len(values))]], np.float32)


@pytest.mark.parametrize(("like", "names"), BLOCK_FORMATS.items())
def test_a_missing_block_format_lists_the_others(like, names):
    missing = "mxint8" if like != "quark" else "fp8_block"
    with pytest.raises(ValueError, match=f"^{like} has no {missing}; it quantises to {names}$"):
        quantize(block(1), missing, like=like)


def test_a_missing_cast_lists_the_others():
    with pytest.raises(ValueError, match=r"^ggml has no e4m3; it casts to f64 f32 bf16 f16$"):
        encode(block(1), "e4m3", like="ggml")
    with pytest.raises(
        ValueError, match=r"^torch has no mxfp4; it casts to f64 f32 bf16 f16 e4m3 "
    ):
        quantize(block(1), "mxfp4", like="torch")


def test_an_option_that_is_set_wins():
    assert encode(block(1000), "e4m3", like="ml_dtypes")[0, 0] == 0x7F
    assert encode(block(1000), "e4m3", like="ml_dtypes", overflow="saturate")[0, 0] == 0x7E
    assert quantize(block(6, 0.75), "mxfp4", like="ggml").data[0, 0] == 0x17
    assert (
        quantize(block(6, 0.75), "mxfp4", like="ggml", rounding="nearest-even").data[0, 0] == 0x27
    )
    assert quantize(block(7), "mxfp4", like="ggml", scale_rule="even").scales[0, 0] == 128
    assert quantize(block(7), "nvfp4", like="ggml", global_scale=2).global_scale == 2


@pytest.mark.parametrize(("like", "name"), PAIRS)
def test_f64_gives_what_f32_does(like, name):
    """They take different paths: element by element, and the vector kernels."""
    for kind in "random", "zero", "tiny", "huge", "nan", "inf":
        values = hard_inputs.make(kind, "f32")
        values = values[:: len(values) // 32]
        narrow = quantize(values, name, like=like, unpacked=True)
        wide = quantize(values.astype(np.float64), name, like=like, unpacked=True)
        assert wide.global_scale == narrow.global_scale
        assert wide.scales.tobytes() == narrow.scales.tobytes()
        assert_same_bits(wide.data, narrow.data, values)


@pytest.mark.parametrize(("like", "name"), PAIRS)
def test_the_result_decodes_to_the_input(like, name):
    values = np.random.default_rng(0).standard_normal((128, 128), np.float32)
    error = quantize(values, name, like=like).dequantize() - values
    assert np.linalg.norm(error) / np.linalg.norm(values) < (0.13 if "fp4" in name else 0.06)


# Producer, format, rule, a block's first values; its scale, and their codes.
EDGES = [
    ("ggml", "mxfp4", None, [6, 0.25, 0.75, 1.75, 3.5, -0.0, -0.1], 127, [7, 0, 1, 3, 5, 0, 0]),
    ("ggml", "mxfp4", None, [7.9999995, 1], 128, [6, 1]),
    ("ggml", "mxfp4", None, [np.nan, 1], 125, [0, 6]),
    ("ggml", "mxfp4", None, [np.inf, 1], 0, [0, 0]),
    ("ggml", "mxfp4", None, [1e-38], 254, [0]),
    ("ggml", "nvfp4", None, [6.375], 0x39, [7]),
    ("ggml", "nvfp4", None, [1536], 0x7E, [5]),
    ("ggml", "nvfp4", None, [0.092], 0x07, [7]),
    ("modelopt", "mxfp4", None, [6, 0, 0.1, 3.5], 127, [7, 8, 0, 5]),
    ("compressed-tensors", "mxfp8", None, [448], 128, [0x76]),
    ("transformer-engine", "mxfp8", None, [448], 127, [0x7E]),
    ("transformer-engine", "mxfp8", None, [449], 128, [0x76]),
    ("transformer-engine", "mxfp8", None, [448 * 2.0**-127], 0, [0x7E]),
    ("transformer-engine", "mxfp8", None, [np.inf, 1], 254, [0x7E, 0]),
    ("transformer-engine", "mxfp8", None, [np.nan, 448], 127, [0x7F, 0x7E]),
    ("triton", "mxfp4", None, [6.5, 5], 128, [5, 4]),
    ("triton", "mxfp4", "floor", [7], 127, [7]),
    ("triton", "mxfp4", None, [2.0**-126], 1, [2]),
    ("triton", "mxfp4", "floor", [2.0**-126], 0, [0]),
    ("triton", "mxfp8", None, [np.inf, 1], 255, [0x7F, 0]),
    ("triton", "mxfp8", None, [np.nan, 1], 0, [0x7F, 0]),
    ("triton", "nvfp4", None, [6.375, 1], 0x38, [7, 2]),
    ("aiter", "mxfp4", None, [6.5, 5], 128, [5, 4]),
    ("aiter", "mxfp4", None, [2.0**-130], 1, [0]),
    ("aiter", "mxfp4", "floor", [2.0**-126], 0, [4]),
    ("aiter", "mxfp4", "even", [7], 128, [6]),
    ("aiter", "mxfp4", "ceil", [5], 128, [4]),
    ("aiter", "mxfp4", None, [np.inf, 1], 255, [3, 3]),
    ("aiter", "mxfp8_fnuz", None, [241], 128, [0x77]),
    ("aiter", "fp8_row", None, [0], 0x3F800000, [0]),
]


@pytest.mark.parametrize(("like", "name", "rule", "values", "scale", "codes"), EDGES)
def test_edges(like, name, rule, values, scale, codes):
    result = quantize(block(*values), name, like=like, scale_rule=rule, unpacked=True)
    assert (bits(result.scales)[0, 0], list(result.data[0, : len(codes)])) == (scale, codes)
