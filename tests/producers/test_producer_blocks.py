"""Block presets against the producers' own code, bit for bit."""

import itertools

import numpy as np
import peer_quantizers as peers
import pytest
import torch
from bitwise import assert_same_bits
from hard_inputs import KINDS, make
from narrow_oracle import DTYPES
from narrowfp import quantize
from safetensors import safe_open

torch.set_num_threads(1)
pytestmark = pytest.mark.filterwarnings(
    "ignore::RuntimeWarning", "ignore::DeprecationWarning", "ignore:.*amax entries"
)

MX = ["mxfp8", "mxfp8_e5m2", "mxfp6_e2m3", "mxfp6_e3m2", "mxfp4"]
FP8 = ["fp8_tensor", "fp8_row", "fp8_block"]
CASES = [
    *(("torchao", name, rule) for name in MX for rule in (None, "even", "rceil", "ceil")),
    *(("torchao", name, None) for name in ["nvfp4", *FP8, *(f"{name}_fnuz" for name in FP8)]),
    *(("ggml", name, None) for name in ["mxfp4", "nvfp4"]),
    *(("compressed-tensors", name, None) for name in [*MX[::2], "nvfp4", *FP8]),
    *(("modelopt", name, None) for name in ["mxfp8", "mxfp4", "nvfp4", *FP8]),
    *(("quark", name, rule) for name in [*MX, "mxint8"] for rule in (None, "floor", "ceil")),
    *(("quark", name, None) for name in ["nvfp4", "fp8_tensor", "fp8_row"]),
    *(("transformer-engine", name, None) for name in ["nvfp4", "fp8_tensor", "fp8_block"]),
]


def is_followed(producer, name, rule, source, kind):
    """False for what docs/producers.md lists as refused, undefined or not followed."""
    if producer == "torchao" and source == "f16" and not name.startswith("fp8"):
        return False
    if kind in ("nan", "inf"):
        if name.startswith(("fp8_row", "fp8_block")):
            return producer != "transformer-engine"
        if producer == "ggml":
            return (name, kind) != ("nvfp4", "inf")
        if producer == "quark":
            return name in MX and not rule and (kind == "inf" or name in MX[:2])
        return name in {"torchao": MX, "modelopt": ["mxfp8"]}.get(producer, [])
    if kind == "all-zero" and name == "nvfp4":
        return producer not in ("torchao", "modelopt")
    if producer == "quark" and rule:
        return kind != "tiny" or source == "f16"
    return (producer, name, kind) != ("ggml", "nvfp4", "huge") or source == "f16"


def one_nan(codes, name):
    """A NaN's sign and payload depend on the processor."""
    if name == "mxfp8_e5m2":
        return np.where(codes & 0x7F > 0x7C, 0x7F, codes)
    return np.where(codes == 0xFF, 0x7F, codes) if name in ["mxfp8", *FP8] else codes


def check(values, producer, name, rule, peer=None):
    peer = peer or getattr(peers, producer.replace("-", "_"))
    expected = peer(peers.to_torch(values), name, rule)
    actual = quantize(values, name, like=producer, scale_rule=rule, unpacked=True)
    assert actual.global_scale == expected.global_scale
    largest = np.abs(values.astype(np.float32)).reshape(actual.scales.size, -1).max(1)
    if name.startswith("fp8"):
        expected.scales[np.isnan(expected.scales.view(np.float32))] = 0x7FC00000
    assert_same_bits(actual.scales, expected.scales, largest)
    assert_same_bits(one_nan(actual.data, name), one_nan(expected.codes, name), values)


@pytest.mark.parametrize(("producer", "name", "rule"), CASES)
def test_hard_blocks(producer, name, rule, subtests):
    for source, kind in itertools.product(["f32", "bf16", "f16"], KINDS):
        if is_followed(producer, name, rule, source, kind):
            with subtests.test(source=source, kind=kind):
                check(make(kind, source), producer, name, rule)


@pytest.fixture(scope="module")
def weights(real_model):
    with safe_open(real_model / "model.safetensors", "pt") as file:
        names = "model.layers.0.self_attn.q_proj.weight", "model.layers.29.mlp.down_proj.weight"
        tensors = [file.get_tensor(name)[:512, :512] for name in names]
    return [peers.raw(tensor).view(DTYPES["bf16"]).reshape(512, 512) for tensor in tensors]


@pytest.mark.parametrize(("producer", "name", "rule"), CASES)
def test_real_weights(weights, producer, name, rule):
    for values in weights:
        check(values, producer, name, rule)


def test_ggml_preset_serves_its_python_package_too(weights):
    for values in *weights, make("ties", "bf16"), make("zero", "f32"):
        check(values, "ggml", "mxfp4", None, peers.gguf)


@pytest.mark.parametrize("shape", [(1, 32), (128, 128), (200, 352)])
def test_nvidia_scale_layout_is_torchaos(weights, shape):
    from torchao.prototype.mx_formats.utils import to_blocked

    values = weights[0][: shape[0], : shape[1]]
    expected = to_blocked(torch.from_numpy(quantize(values, "mxfp8").scales))
    assert np.array_equal(quantize(values, "mxfp8", scale_layout="nvidia").scales, expected)
