"""The units against what GPUs computed, bit for bit, NaNs and the signs of zeros included."""

import functools
import hashlib
import json
import os
from pathlib import Path

import numpy as np
import pytest
from capture import capture_inputs
from narrow_oracle import DTYPES
from product_files import assert_same_bits, read
from safetensors import safe_open

CAPTURES = Path(os.environ.get("NARROWFP_CAPTURES", Path(__file__).with_name("h100")))


def cases_in(path):
    tensors = read(path)
    names = sorted(name.removesuffix(".d") for name in tensors if name.endswith(".d"))
    return {name: [tensors[f"{name}.{part}"] for part in "abcd"] for name in names}


@pytest.mark.parametrize("inputs", ["e4m3", "e5m2", "f16", "bf16", "tf32"])
def test_shared_wgmma_captures(multiply, shared, inputs):
    path = shared / f"hardware/h100/wgmma_{inputs}.safetensors"
    cases = cases_in(path)
    assert len(cases) == 8
    for name, (*_, d) in cases.items():
        a, b, c = (f"{path}:{name}.{part}" for part in "abc")
        assert_same_bits(multiply(a, b, "hopper-wgmma", acc=c), d, name)


@pytest.mark.parametrize(
    ("gpu", "unit", "sets"),
    [("v100", "volta", 1), ("a100", "ampere", 3), ("ada", "ada", 5), ("b200", "blackwell", 3)],
)
def test_published_captures(multiply, shared, gpu, unit, sets):
    cases = cases_in(shared / f"hardware/published/{gpu}.safetensors")
    assert len(cases) == sets
    for name, (a, b, c, d) in cases.items():
        dots = multiply(a[:, None], b[:, None], unit, acc=c[:, None, None])
        assert_same_bits(dots.ravel(), d, name)


@pytest.mark.parametrize("family", ["mma", "wgmma"])
def test_edges_on_an_h100(multiply, family):
    cases = cases_in(CAPTURES / f"{family}.safetensors")
    assert len(cases) == 12 * len(capture_inputs.KINDS)
    for name, (*codes, d) in cases.items():
        formats = name.split(".")[0].replace("tf32", "f32").split("_")
        a, b, c = (part.view(DTYPES[fmt]) for part, fmt in zip(codes, formats, strict=True))
        got = multiply(a, b, f"hopper-{family}", acc=c, accumulator=formats[2], to=formats[2])
        assert_same_bits(got, d, name)


@functools.cache
def library_cases():
    with safe_open(CAPTURES / "scaled_mm.safetensors", "numpy") as file:
        return {name: json.loads(file.metadata()[name]) for name in sorted(file.keys())}


@functools.lru_cache(2)
def operand(name, rows, k, scaling):
    codes, scales = capture_inputs.library_operand(name, "e4m3", rows, k, scaling)
    return codes.view(DTYPES["e4m3"]), scales


# Where cuBLAS split K, the length of a part. It was found by trying each multiple of 128.
SPLITS = {
    ("16x256x8192", "tensor"): 2816,
    ("16x256x8192", "block"): 3072,
    ("128x128x32768", "tensor"): 3712,
    ("128x128x32768", "block"): 3072,
}


@pytest.mark.parametrize("name", library_cases())
def test_scaled_mm(multiply, name):
    """The whole result of torch._scaled_mm, by its digest, under the recipe in the docs."""
    notes = library_cases()[name]
    shape, scaling, accumulation, output = name.split(".")
    m, n, k = map(int, shape.split("x"))
    (a, a_scale), (b, b_scale) = operand("a", m, k, scaling), operand("b", n, k, scaling)
    options = {"a_scale": a_scale, "b_scale": b_scale, "to": output}
    if accumulation == "promoted":
        options["promote_every"] = 128
    if any("splitK" in kernel for kernel in notes["kernels"]):
        options["split_every"] = SPLITS[shape, scaling]

    d = multiply(a, b, "hopper-wgmma", **options).astype(np.float32)
    corner = read(CAPTURES / "scaled_mm.safetensors")[name]
    assert_same_bits(d[: len(corner), : corner.shape[1]], corner)
    if scaling == "block" and b_scale.shape[1] % 4 != 0:
        return  # cuBLAS takes B's scales as padded to 4, so past column 127 it read the wrong ones.
    assert hashlib.sha256(d.tobytes()).hexdigest() == notes["sha256"]
