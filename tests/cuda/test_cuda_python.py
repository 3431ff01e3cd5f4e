"""Arrays of PyTorch, CuPy and JAX are worked on where they are, with the CPU's results."""

import os

import narrowfp
import numpy as np
import pytest
from narrowfp import _cuda, _tensor

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # Or JAX takes most of the GPU's memory.

VALUES = np.random.default_rng(9).standard_normal((130, 256), np.float32)


@pytest.fixture(scope="module")
def torch(gpu):
    import torch

    return torch


@pytest.fixture(params=["torch", "cupy", "jax"])
def send(request, gpu):
    """A function that copies a NumPy array to the GPU."""
    package = pytest.importorskip(request.param)
    if request.param == "torch":
        return lambda array: package.from_numpy(array).cuda()
    return package.asarray if request.param == "cupy" else package.numpy.asarray


def assert_same(on_gpu, on_cpu, kin):
    assert type(on_gpu) is type(kin)
    assert on_gpu.__dlpack_device__() == kin.__dlpack_device__()
    fetch = getattr(on_gpu, "cpu", None) or getattr(on_gpu, "get", None)
    fetched = np.asarray(fetch() if fetch else on_gpu)
    assert (fetched.dtype, fetched.shape) == (on_cpu.dtype, on_cpu.shape)
    assert fetched.tobytes() == on_cpu.tobytes()


@pytest.mark.parametrize("fmt", ["e4m3", "e2m1", "bf16"])
def test_encode_and_decode(send, fmt):
    x = send(VALUES)
    codes, expected = narrowfp.encode(x, fmt), narrowfp.encode(VALUES, fmt)
    assert_same(codes, expected, x)
    assert_same(narrowfp.decode(codes, fmt), narrowfp.decode(expected, fmt), x)
    assert_same(narrowfp.encode(x.T, fmt), narrowfp.encode(VALUES.T, fmt), x)


@pytest.mark.parametrize(
    ("fmt", "keywords"),
    [
        ("mxfp4", {"scale_rule": "rceil", "scale_layout": "nvidia"}),
        ("mxfp6_e2m3", {"rounding": "stochastic", "seed": 3}),
        ("nvfp4", {"like": "torchao"}),
        ("fp8_tensor", {}),
        ("fp8_block", {}),
    ],
)
def test_quantize(send, fmt, keywords):
    x = send(VALUES)
    made, expected = (narrowfp.quantize(values, fmt, **keywords) for values in (x, VALUES))
    assert_same(made.data, expected.data, x)
    assert_same(made.scales, expected.scales, x)
    assert made.global_scale == expected.global_scale
    assert_same(made.dequantize("f16"), expected.dequantize("f16"), x)
    rounding = {key: value for key, value in keywords.items() if key != "scale_layout"}
    narrowfp.testing.assert_close(made, x, **rounding)


def test_a_mismatch_gets_the_report_of_the_cpu(send):
    cut = narrowfp.encode(VALUES, "f16", rounding="zero").view(np.float16)
    result = narrowfp.compare(send(cut), send(VALUES))
    assert not result
    assert str(result) == str(narrowfp.compare(cut, VALUES))


def test_matmul(send):
    def product(x):
        a, b = narrowfp.quantize(x[:70], "fp8_row"), narrowfp.quantize(x[70:], "fp8_row")
        return narrowfp.matmul(a, b, "hopper-wgmma", promote_every=128, acc=x[:70, :60])

    x = send(VALUES)
    assert_same(product(x), product(VALUES), x)


def test_the_unit_behind_a_mismatch_is_named(torch):
    def report(x):
        a = narrowfp.quantize(x, "e4m3")
        return str(narrowfp.compare(narrowfp.matmul(a, a, "ada"), narrowfp.matmul(a, a), a=a, b=a))

    assert "ada" in report(VALUES)
    assert report(torch.from_numpy(VALUES).cuda()) == report(VALUES)


def test_two_libraries_in_one_call(send, torch):
    assert narrowfp.compare(torch.from_numpy(VALUES).cuda(), send(VALUES))


def test_casts_equal_those_of_pytorch(torch):
    x = torch.from_numpy(VALUES).cuda().bfloat16()
    codes = narrowfp.encode(x, "e4m3", out=torch.empty_like(x, dtype=torch.float8_e4m3fn))
    assert torch.equal(codes.view(torch.uint8), x.to(codes.dtype).view(torch.uint8))
    assert torch.equal(narrowfp.decode(codes, dtype="bf16"), codes.bfloat16())


def test_hoppers_model_equals_its_tensor_cores(gpu, torch):
    if torch.cuda.get_device_capability() != (9, 0):
        pytest.skip(f"{gpu} is no Hopper")
    a, b = torch.randn(2, 2048, 2048, device="cuda").to(torch.float8_e4m3fn)
    one = torch.ones((), device="cuda")
    real = torch._scaled_mm(a, b.T, one, one, out_dtype=torch.float32, use_fast_accum=True)
    narrowfp.testing.assert_close(real, narrowfp.matmul(a, b, "hopper-wgmma"))


def test_work_is_queued_on_the_current_stream(torch):
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        x = torch.zeros(1 << 20, device="cuda")
        narrowfp.encode(x.add_(1), "e4m3")  # Loading a kernel may wait.
        torch.cuda._sleep(1 << 30)
        codes = narrowfp.encode(x.add_(1), "e4m3")
        assert not stream.query()
        assert (codes == 0x40).all()


def test_refusals(torch):
    x = torch.ones(4, 32, device="cuda")
    with pytest.raises(ValueError, match="contiguous and apart"):
        narrowfp.encode(x, "f32", out=x)
    with pytest.raises(ValueError, match="no 4-bit codes"):
        narrowfp.decode(narrowfp.encode(x, "e4m3"), "e2m1")
    with pytest.raises(ValueError, match="the source: its data pointer is not to GPU memory"):
        _cuda.library().cuda_convert(*[_tensor.c_tensor(VALUES)] * 2, None, None)
    x[2, 5] = torch.nan
    with pytest.raises(ValueError, match="element 69 is NaN"):
        narrowfp.encode(x, "e2m1")


def test_more_than_2_to_the_32_elements(torch):
    if torch.cuda.get_device_properties().total_memory < 32 << 30:
        pytest.skip("it takes 32 GiB of the GPU's memory")
    # The sheet's size does not divide 2^32, so an index that wraps finds other values.
    sheet = torch.randn(384, 4096).bfloat16()
    x = sheet.cuda().repeat(2**32 // sheet.numel() + 2, 1, 1)

    def assert_repeats(on_gpu, on_cpu):
        assert torch.equal(on_gpu[0].cpu(), on_cpu)
        assert all(torch.equal(part, on_gpu[:1].expand_as(part)) for part in on_gpu.split(256))

    for keywords in ({}, {"rounding": "zero"}):
        assert_repeats(*(narrowfp.encode(each, "e4m3", **keywords) for each in (x, sheet)))
    for fmt, layout in (("fp8_row", "row-major"), ("nvfp4", "nvidia"), ("mxfp4", "row-major")):
        made, expected = (narrowfp.quantize(each, fmt, scale_layout=layout) for each in (x, sheet))
        assert_repeats(made.data, expected.data)
        assert_repeats(made.scales, expected.scales)
        assert_repeats(made.dequantize("bf16"), expected.dequantize("bf16"))
    assert narrowfp.compare(made, x).elements == x.numel() > 2**32

    x[-1, -1, -1] = 1
    y = x.clone()
    y[-1, -1, -1] = 1.5
    result = narrowfp.compare(y, x, atol=0.75)
    assert result
    assert result.largest_error == 0.5
