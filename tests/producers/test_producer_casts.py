"""Cast presets against the producers' own code, bit for bit."""

import ctypes
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import peer_quantizers as peers
import pytest
import torch
from bitwise import assert_same_bits
from narrow_oracle import DTYPES
from narrowfp import encode

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

FP8 = ["float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu"]
OTHER_FP8 = ["float8_e4m3b11fnuz", "float8_e4m3", "float8_e3m4"]
BELOW_8_BITS = ["float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn"]
HALVES = ["bfloat16", "float16"]


@pytest.fixture(scope="module", params=["f64", "f32", "bf16", "f16"])
def values(request):
    """Each tie of each format with its neighbours, and the f32 NaNs that have no payload."""
    dtype = DTYPES[request.param]
    if np.dtype(dtype).itemsize == 2:
        every = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    else:
        bf16_ties = np.arange(0, 1 << 32, 1 << 15)
        f16_ties = np.arange(0x33000000, 0x47800000, 1 << 12)
        ties = np.concatenate([bf16_ties, f16_ties]).astype(np.uint32).view(np.float32)
        ties = ties.astype(dtype)
        every = np.concatenate([ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)])
    # Which NaN comes out of another source depends on the path that a library takes for it.
    nan = np.full(64 if dtype is np.float32 else 0, np.nan, dtype)
    return np.concatenate([nan, -nan, every[~np.isnan(every)]])


@pytest.mark.parametrize("name", [*HALVES, *FP8, *OTHER_FP8, *BELOW_8_BITS])
def test_ml_dtypes(values, name):
    dtype = np.dtype(getattr(ml_dtypes, name, name))
    assert_same_bits(encode(values, name, like="ml_dtypes"), values.astype(dtype), values)


@pytest.mark.parametrize("name", [*HALVES, *FP8])
def test_torch(values, name):
    expected = peers.raw(peers.to_torch(values).to(getattr(torch, name)))
    assert_same_bits(encode(values, name, like="torch"), expected, values)


@pytest.mark.parametrize(("name", "fields"), [("e2m3", (2, 3)), ("e3m2", (3, 2)), ("e2m1", (2, 1))])
def test_torchao(values, name, fields):
    from torchao.prototype.custom_fp_utils import _f32_to_floatx_unpacked

    expected = _f32_to_floatx_unpacked(torch.from_numpy(values.astype(np.float32)), *fields)
    assert_same_bits(encode(values, name, like="torchao"), expected.numpy(), values)


@pytest.mark.parametrize(("name", "function"), [("bf16", "bf16_row_ref"), ("f16", "fp16_row")])
def test_ggml(values, name, function):
    expected = np.empty(values.size, np.uint16)
    peers.call_ggml(f"ggml_fp32_to_{function}", values.astype(np.float32), expected)
    assert_same_bits(encode(values, name, like="ggml"), expected, values)


@pytest.fixture(scope="module")
def cuda(tmp_path_factory):
    # The runtime's wheel lacks the compiler's headers, which Triton's has.
    packages = Path(torch.__file__).parents[1]
    folders = "nvidia/cu13/include", "triton/backends/nvidia/include"
    shared = tmp_path_factory.mktemp("cuda") / "casts.so"
    command = ["g++", "-O1", "-shared", "-fPIC", *(f"-I{packages / each}" for each in folders)]
    subprocess.run([*command, Path(__file__).with_name("cuda_casts.cpp"), "-o", shared], check=True)
    return ctypes.CDLL(shared)


@pytest.mark.parametrize("name", ["bf16", "f16", "e4m3", "e5m2", "e2m3", "e3m2", "e2m1", "e8m0"])
def test_cuda(cuda, values, name):
    wide = values if values.itemsize > 2 else values.astype(np.float32)
    actual = encode(values, name, like="cuda")
    expected = np.empty_like(actual)
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in (expected, wide)]
    cuda[f"{wide.dtype}_to_{name}"](*pointers, ctypes.c_long(wide.size))
    assert_same_bits(actual, expected, values)
