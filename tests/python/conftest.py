"""Checkpoints for the tests of convert_checkpoint and compare_checkpoints."""

import json

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy


def write_model(folder, shards, config):
    folder.mkdir()
    weight_map = {}
    for number, arrays in enumerate(shards, 1):
        name = f"model-{number:05}-of-{len(shards):05}.safetensors"
        safetensors.numpy.save_file(arrays, folder / name)
        weight_map |= dict.fromkeys(arrays, name)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": weight_map}))
    (folder / "config.json").write_text(json.dumps({"model_type": "llama"} | config))
    return folder


@pytest.fixture
def fp8_model(tmp_path):
    """A model in DeepSeek's FP8, each of whose scales lies in the shard after its codes.

    Gives the folder and the values, which NumPy multiplied out.
    """
    random = np.random.default_rng(6)
    shards, values = [{} for _ in range(4)], {}
    for layer in range(4):
        name = f"model.layers.{layer}.mlp.up_proj.weight"
        codes = random.normal(0, 50, (256, 384)).astype(ml_dtypes.float8_e4m3fn)
        scales = random.uniform(0.5, 2, (2, 3)).astype(np.float32)
        shards[layer][name] = codes
        shards[(layer + 1) % 4][f"{name}_scale_inv"] = scales
        values[name] = codes.astype(np.float32) * scales.repeat(128, 0).repeat(128, 1)
    values["model.norm.weight"] = shards[0]["model.norm.weight"] = np.ones(384, np.float32)
    config = {"quantization_config": {"quant_method": "fp8", "weight_block_size": [128, 128]}}
    return write_model(tmp_path / "fp8", shards, config), values


@pytest.fixture(scope="session")
def contents():
    """Read every file under a folder, hidden ones too."""
    return lambda folder: {path.name: path.read_bytes() for path in folder.rglob("*")}
