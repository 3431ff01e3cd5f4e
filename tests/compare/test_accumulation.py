"""Products made by a NumPy model of NVIDIA's matrix units, whose unit `compare` must find."""

import json

import numpy as np
import pytest
from narrow_oracle import DTYPES, widen
from numpy_tensors import quantize, rounded, save
from unit_model import UNITS, product


@pytest.fixture
def causes(narrowfp_cli, tmp_path):
    def run(actual, expected, status=1, **inputs):
        path = save(tmp_path / "all.safetensors", {"d": actual, "e": expected, **inputs})
        flags = [f"--{name.replace('S', '-scale')}={path}:{name}" for name in inputs]
        done = narrowfp_cli("compare", f"{path}:d", f"{path}:e", *flags, "--json", status=status)
        return json.loads(done.stdout)["tensors"][0]["causes"] if status < 2 else done.stderr

    return run


def factors(seed, name, rows=24, depth=512):
    random = np.random.default_rng(seed)
    a, b = (rounded(random.standard_t(5, (n, depth)), name) for n in (rows, 32))
    return a, b, (widen(a) @ widen(b).T).astype(np.float32)


@pytest.mark.parametrize("promote_every", [None, 128])
@pytest.mark.parametrize(("unit", "name"), UNITS)
def test_the_unit_and_its_promotion_are_found(causes, unit, name, promote_every):
    a, b, exact = factors(promote_every or 1, name)
    (cause,) = causes(product(a, b, unit, name, promote_every), exact, a=a, b=b)
    flags = f"--unit {unit}" + (f" --promote-every {promote_every}" if promote_every else "")
    assert (cause["id"], cause["share"]) == ("accumulation", 1)
    assert cause["finding"].split(";")[0].endswith(flags)


def test_scales_an_addend_and_a_rounded_result(causes):
    a, b, exact = factors(1, "e4m3")
    scales = 2.0 ** np.arange(24, dtype=np.float32)[:, None]
    addend = exact[::-1] * scales
    actual = product(a, b, "hopper-wgmma", "e4m3", 128) * scales + addend
    expected = exact * scales + addend
    (cause,) = causes(actual.astype(DTYPES["bf16"]), expected, a=a, b=b, aS=scales, acc=addend)
    assert "--unit hopper-wgmma --promote-every 128" in cause["finding"]


def test_factors_with_their_own_scales(narrowfp_cli, tmp_path, causes):
    a, b = (quantize(x, "fp8_block") for x in factors(1, "f16", rows=200)[:2])
    path = save(tmp_path / "in.safetensors", {"a": a, "b": b})
    out = tmp_path / "d.npy"
    narrowfp_cli("matmul", f"{path}:a", f"{path}:b", "-o", out, "--unit", "ada")
    (cause,) = causes(np.load(out), widen(a.values()) @ widen(b.values()).T, a=a, b=b)
    assert "--unit ada" in cause["finding"]


def test_a_split_is_found(causes):
    a, b, exact = factors(1, "e4m3")
    parts = [
        product(a[:, k], b[:, k], "ada", "e4m3") for k in (np.s_[:176], np.s_[176:352], np.s_[352:])
    ]
    (cause,) = causes(parts[0] + parts[1] + parts[2], exact, a=a, b=b)
    assert "--unit ada --split-k 3" in cause["finding"]


@pytest.mark.parametrize("rows", [24, 32])
def test_a_transposed_product_has_two_causes(causes, rows):
    a, b, exact = factors(1, "e4m3", rows)
    actual = np.ascontiguousarray(product(a, b, "ada", "e4m3").T)
    assert [cause["id"] for cause in causes(actual, exact, a=a, b=b)] == [
        "transposed",
        "accumulation",
    ]


@pytest.mark.parametrize("name", ["f32", "bf16"])
def test_no_unit_is_blamed_for_other_errors(causes, name):
    a, b, exact = factors(1, "e4m3")
    noise = np.random.default_rng(2).standard_normal(exact.shape)
    dropped_step = widen(a[:, 32:]) @ widen(b[:, 32:]).T
    for actual in (exact * (1 + 1e-4 * noise), exact + 1e-2 * noise, dropped_step):
        assert causes(actual.astype(DTYPES[name]), exact, a=a, b=b) == []
    assert causes(product(a, b, "ada", "e4m3"), noise, a=a, b=b) == []


def test_factors_must_fit(causes):
    a, b, exact = factors(1, "e4m3")
    assert "both --a and --b" in causes(exact, exact, status=2, a=a)
    assert "shape of the expected" in causes(exact, exact, status=2, a=b, b=a)
    assert "scales do not fit" in causes(exact + 1, exact, status=2, a=a, b=b, aS=exact[:5])
