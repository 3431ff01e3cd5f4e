"""The units against what GPUs computed, bit for bit, NaNs and the signs of zeros included."""

import pytest
from capture import capture_inputs
from narrow_oracle import DTYPES
from narrowfp import matmul
from product_files import CAPTURES, assert_same_bits, read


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
def test_edges_on_an_h100(family):
    cases = cases_in(CAPTURES / f"{family}.safetensors")
    assert len(cases) == 12 * len(capture_inputs.KINDS)
    for name, (*codes, d) in cases.items():
        formats = name.split(".")[0].replace("tf32", "f32").split("_")
        a, b, c = (part.view(DTYPES[fmt]) for part, fmt in zip(codes, formats, strict=True))
        got = matmul(a, b, f"hopper-{family}", acc=c, accumulator=c.dtype, to=c.dtype)
        assert_same_bits(got, d, name)
