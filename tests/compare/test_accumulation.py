"""Products made by a NumPy model of NVIDIA's matrix units, whose unit `compare` must find."""

import json

import numpy as np
import pytest
from narrow_oracle import DTYPES, widen
from numpy_tensors import quantize, rounded, save

# Products in a step, bits kept when they are aligned, and bits kept in the sum.
UNITS = {
    ("hopper-wgmma", "e4m3"): (32, 13, 13),
    ("ada", "e4m3"): (16, 13, 13),
    ("ampere", "bf16"): (8, 24, 23),
    ("hopper-wgmma", "f16"): (16, 25, 23),
    ("volta", "f16"): (4, 23, 23),
}
LEAST_EXPONENT = {"e4m3": -6, "f16": -14, "bf16": -126}


def exponents(x, least=-126):
    return np.where(x == 0, -1000, np.maximum(np.frexp(x)[1] - 1, least))


def cut(x, exponent):
    unit = 2.0 ** np.maximum(exponent, -300)
    return np.trunc(x / unit) * unit


def product(a, b, unit, name, promote_every=None):
    length, aligned_bits, kept_bits = UNITS[unit, name]
    a, b = widen(a)[:, None], widen(b)[None]
    total = np.zeros((a.shape[0], b.shape[1]), np.float32)
    held = np.zeros(total.shape)
    for end in range(length, a.shape[-1] + 1, length):
        x, y = a[..., end - length : end], b[..., end - length : end]
        tops = exponents(x, LEAST_EXPONENT[name]) + exponents(y, LEAST_EXPONENT[name])
        last = np.maximum(tops.max(-1), exponents(held)) - aligned_bits
        held = cut(x * y, last[..., None]).sum(-1) + cut(held, last)
        held = cut(held, exponents(held) - kept_bits)
        if end == a.shape[-1] or (promote_every and end % promote_every == 0):
            total, held = total + held.astype(np.float32), 0 * held
    return total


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


@pytest.mark.parametrize("promote_every", [None, 64, 128])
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
