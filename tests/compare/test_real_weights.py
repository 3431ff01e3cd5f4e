"""Seeded trials on a language model's weights. `pytest -s` shows each fault's score."""

import planted
import pytest
from safetensors import safe_open


@pytest.fixture(scope="module")
def matrices(real_model):
    parts = [
        "mlp.up_proj",
        "mlp.gate_proj",
        "mlp.down_proj",
        "self_attn.q_proj",
        "self_attn.o_proj",
    ]
    with safe_open(real_model / "model.safetensors", "np") as file:
        names = [f"model.layers.{n}.{part}.weight" for n in range(0, 30, 6) for part in parts]
        return [file.get_tensor(name) for name in names]


@pytest.mark.parametrize("kind", planted.KINDS)
def test_briefly(narrowfp_cli, tmp_path, matrices, kind):
    planted.check(narrowfp_cli, tmp_path, matrices, kind, 200 if kind == "noise" else 40)


@pytest.mark.parametrize("kind", planted.KINDS)
def test_in_full(narrowfp_cli, tmp_path, matrices, kind):
    planted.check(narrowfp_cli, tmp_path, matrices, kind, 1000 if kind == "noise" else 200)
