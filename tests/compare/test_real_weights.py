"""Seeded trials on a language model's weights. `pytest -s` shows each fault's score."""

import json

import numpy as np
import planted
import pytest
from narrow_oracle import DTYPES, widen
from numpy_tensors import rounded, save
from safetensors import safe_open
from unit_model import UNITS, product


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


def accumulation_is_named(narrowfp_cli, folder, draw):
    unit, name = draw.one_of(list(UNITS))
    depth = draw.one_of([128, 256, 576])
    a, b = (rounded(draw.weights((draw.one_of([16, 33, 64]), depth)), name) for _ in "ab")
    # Rounding to bf16 would hide nearly all the error of a 16-bit unit.
    result = DTYPES[draw.one_of(["f32", "bf16"] if name == "e4m3" else ["f32"])]
    actual = product(a, b, unit, name, draw.one_of([None, 64, 128])).astype(result)
    tensors = {"a": a, "b": b, "d": actual, "e": (widen(a) @ widen(b).T).astype(np.float32)}
    path = save(folder / "product.safetensors", tensors)
    inputs = ["--a", f"{path}:a", "--b", f"{path}:b"]
    done = narrowfp_cli("compare", f"{path}:d", f"{path}:e", *inputs, "--json", status=1)
    causes = json.loads(done.stdout)["tensors"][0]["causes"]
    return [(cause["id"], unit in cause["finding"]) for cause in causes] == [("accumulation", True)]


def check(narrowfp_cli, folder, matrices, kind, count):
    if kind != "accumulation":
        planted.check(narrowfp_cli, folder, matrices, kind, 5 * count if kind == "noise" else count)
        return
    draws = [planted.Draw(n, matrices) for n in range(count)]
    wrong = [draw.notes for draw in draws if not accumulation_is_named(narrowfp_cli, folder, draw)]
    print(f"{kind}: {count - len(wrong)} of {count} right", *wrong, sep="\n  ")
    assert len(wrong) <= count // 20


@pytest.mark.parametrize("kind", [*planted.KINDS, "accumulation"])
def test_briefly(narrowfp_cli, tmp_path, matrices, kind):
    check(narrowfp_cli, tmp_path, matrices, kind, 30)


@pytest.mark.parametrize("kind", [*planted.KINDS, "accumulation"])
def test_in_full(narrowfp_cli, tmp_path, matrices, kind):
    check(narrowfp_cli, tmp_path, matrices, kind, 200)
