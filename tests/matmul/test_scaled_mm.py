"""The recipe in the docs against torch._scaled_mm on an H100: a corner, and the whole's digest."""

import functools
import hashlib
import json
import math

import numpy as np
import pytest
from capture import capture_inputs
from narrow_oracle import DTYPES
from narrowfp import matmul
from product_files import CAPTURES, assert_same_bits, read
from safetensors import safe_open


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


def check(name):
    notes = library_cases()[name]
    shape, scaling, accumulation, output = name.split(".")
    m, n, k = map(int, shape.split("x"))
    (a, a_scale), (b, b_scale) = operand("a", m, k, scaling), operand("b", n, k, scaling)
    options = {"a_scale": a_scale, "b_scale": b_scale, "to": DTYPES[output]}
    if accumulation == "promoted":
        options["promote_every"] = 128
    if any("splitK" in kernel for kernel in notes["kernels"]):
        options["split_every"] = SPLITS[shape, scaling]

    d = matmul(a, b, "hopper-wgmma", **options).astype(np.float32)
    corner = read(CAPTURES / "scaled_mm.safetensors")[name]
    assert_same_bits(d[: len(corner), : corner.shape[1]], corner)
    if scaling == "block" and b_scale.shape[1] % 4 != 0:
        return  # cuBLAS takes B's scales as padded to 4, so past column 127 it read the wrong ones.
    assert hashlib.sha256(d.tobytes()).hexdigest() == notes["sha256"]


def is_large(name):
    return math.prod(map(int, name.split(".")[0].split("x"))) > 5e8


@pytest.mark.parametrize("name", [name for name in library_cases() if not is_large(name)])
def test_small_shapes(name):
    check(name)


@pytest.mark.parametrize("name", [name for name in library_cases() if is_large(name)])
def test_large_shapes(name):
    check(name)
