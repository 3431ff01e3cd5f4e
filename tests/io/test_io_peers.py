"""Files that gguf, PyTorch and compressed-tensors write read the same here, and ours there."""

import json

import gguf
import numpy as np
import pytest
import torch
from compressed_tensors import ModelCompressor
from compressed_tensors.quantization import (
    QuantizationConfig,
    QuantizationScheme,
    apply_quantization_config,
    preset_name_to_scheme,
)
from compressed_tensors.quantization.utils import calculate_qparams, generate_gparam
from io_files import normal, save
from numpy.testing import assert_array_equal
from safetensors.torch import load_file, save_file

GGML = gguf.GGMLQuantizationType


def write_gguf(path, tensors):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_array("tokens", ["a", "größe"])
    writer.add_custom_alignment(64)
    for name, (data, kind) in tensors.items():
        writer.add_tensor(name, data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def test_gguf_decodes_as_the_gguf_package_does(read, tmp_path):
    weights = normal(2, 300, 512)
    kinds = [GGML.F32, GGML.F16, GGML.BF16, GGML.MXFP4]
    tensors = {kind.name: (gguf.quantize(weights, kind), kind) for kind in kinds}
    blocks = np.random.default_rng(0).integers(0, 255, (600, 8 * 36), np.uint8)
    tensors["größe.weight"] = tensors["scaled.weight"] = (blocks, GGML.NVFP4)
    expected = {name: gguf.dequantize(*tensor) for name, tensor in tensors.items()}
    tensors["scaled.scale"] = (np.array([0.25], np.float32), GGML.F32)
    expected["scaled.weight"] /= 4

    got = read(write_gguf(tmp_path / "in.gguf", tensors), "--to", "f32")
    assert got.keys() == expected.keys()
    for name, array in expected.items():
        assert_array_equal(got[name], array, strict=True)


def test_every_other_gguf_type_is_listed(narrowfp_cli, refusal, tmp_path):
    others = {kind: size for kind, size in gguf.GGML_QUANT_SIZES.items() if "Q" in kind.name}
    tensors = {kind.name: (np.zeros((2, size[1]), np.uint8), kind) for kind, size in others.items()}
    path = write_gguf(tmp_path / "in.gguf", tensors)
    listed = json.loads(narrowfp_cli("inspect", path, "--json").stdout)["tensors"]
    assert {tensor["format"]: tensor["shape"] for tensor in listed} == {
        kind.name: [2, size[0]] for kind, size in others.items()
    }
    assert "cannot decode Q4_K" in refusal(f"{path}:Q4_K", "--to", "f32")


def test_pytorch_files(narrowfp_cli, refusal, values, tmp_path):
    weights = torch.from_numpy(normal(4, 32))
    for zipped in (True, False):
        torch.save({"w": weights}, tmp_path / "w.bin", _use_new_zipfile_serialization=zipped)
        assert "never loaded" in refusal(tmp_path / "w.bin")

    packed = torch.tensor([[0x21, 0xF7]], dtype=torch.uint8).view(torch.float4_e2m1fn_x2)
    save_file({"w": packed}, tmp_path / "in.safetensors")
    assert_array_equal(values(tmp_path / "in.safetensors"), [[0.5, 1, 6, -6]])

    source = save(tmp_path / "in.safetensors", {"w": weights.numpy()})
    for name in ("bfloat16", "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz"):
        narrowfp_cli("convert", source, tmp_path / "out.safetensors", "--to", name)
        got = load_file(tmp_path / "out.safetensors")["w"]
        assert got.dtype == getattr(torch, name)
        assert torch.equal(got.float(), weights.to(got.dtype).float())


# ---- compressed-tensors ----

PRESETS = {
    "nvfp4": "NVFP4",
    "mxfp4": "MXFP4",
    "mxfp8": "MXFP8",
    "fp8_tensor": "FP8",
    "fp8_row": "FP8_DYNAMIC",
    "fp8_block": "FP8_BLOCK",
}


def one_layer():
    torch.manual_seed(0)
    return torch.nn.ModuleDict({"layer": torch.nn.Linear(256, 256, bias=False)})


def compressed(model, config):
    apply_quantization_config(model, config)
    layer, arguments = model.layer, model.layer.quantization_scheme.weights
    rows, columns = (*layer.weight_scale.shape, 1)[:2]
    blocks = layer.weight.data.reshape(rows, 256 // rows, columns, 256 // columns)
    whole = None
    if hasattr(layer, "weight_global_scale"):
        whole = layer.weight_global_scale.data = generate_gparam(blocks.min(), blocks.max())
    scales, _ = calculate_qparams(blocks.amin((1, 3)), blocks.amax((1, 3)), arguments, whole)
    layer.weight_scale.data = scales.reshape(layer.weight_scale.shape)
    compressor = ModelCompressor.from_pretrained_model(model)
    compressor.compress_model(model)
    return compressor


def as_they_round(ours, theirs):
    """They decode FP4 in bf16."""
    return torch.from_numpy(ours.copy()).to(theirs.dtype)


@pytest.mark.parametrize(("to", "preset"), PRESETS.items())
def test_their_checkpoint_reads_the_same(narrowfp_cli, read, tmp_path, to, preset):
    weights = preset_name_to_scheme(preset, ["Linear"]).weights
    scheme = QuantizationScheme(targets=["Linear"], weights=weights)
    model = one_layer()
    compressor = compressed(model, QuantizationConfig(config_groups={"group_0": scheme}))
    save_file(model.state_dict(), tmp_path / "in.safetensors")
    compressor.decompress_model(model)

    listed = json.loads(narrowfp_cli("inspect", tmp_path / "in.safetensors", "--json").stdout)
    assert [tensor["format"] for tensor in listed["tensors"]] == [to]
    ours = read(tmp_path / "in.safetensors", "--to", "f32")["layer.weight"]
    assert torch.equal(as_they_round(ours, model.layer.weight), model.layer.weight)


@pytest.mark.parametrize("to", [*PRESETS, "mxfp6_e2m3"])
def test_our_checkpoint_loads_there(narrowfp_cli, read, tmp_path, to):
    source, out = tmp_path / "model", tmp_path / "out"
    source.mkdir()
    (source / "config.json").write_text("{}")
    save(source / "model.safetensors", {"layer.weight": normal(256, 256)})
    narrowfp_cli("convert", source, out, "--to", to)

    section = json.loads((out / "config.json").read_text())["quantization_config"]
    model = one_layer()
    compressor = compressed(model, QuantizationConfig.model_validate(section))
    model.load_state_dict(load_file(out / "model.safetensors"))
    compressor.decompress_model(model)
    ours = read(out, "--to", "f32")["layer.weight"]
    assert torch.equal(as_they_round(ours, model.layer.weight), model.layer.weight)
