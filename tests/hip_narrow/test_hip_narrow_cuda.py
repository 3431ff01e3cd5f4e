"""Where HIP and CUDA mean the same, our headers give what CUDA's own host code gives."""

import functools
import subprocess
from pathlib import Path

import numpy as np
import pytest
from narrow_driver import HALVES, boundaries, call, codes_of, operands
from narrow_oracle import DTYPES, assert_same
from peer_headers import cuda_include

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(scope="module")
def agree(hip, tmp_path_factory):
    program = tmp_path_factory.mktemp("cuda") / "driver"
    source = Path(__file__).with_name("cuda_driver.cpp")
    subprocess.run(["g++", "-std=c++17", *cuda_include(), source, "-o", program], check=True)
    cuda = functools.partial(call, program)

    def check(name, *arguments, result=np.uint8):
        assert_same(
            hip(name, *arguments, result=result), cuda(name, *arguments, result=result), name
        )

    return check


@pytest.mark.parametrize("name", HALVES)
def test_16_bit_floats(agree, name):
    word, dtype = HALVES[name], DTYPES[name]
    a, b = operands(name, 2)
    integers = np.random.default_rng(8).integers(0, 2**64, 2000, np.uint64) >> np.uint64(
        np.arange(2000) % 64
    )
    agree(f"__double2{word}", boundaries(name, np.float64), result=dtype)
    agree(f"__float22{word}2_rn", boundaries(name).reshape(-1, 2), result=dtype)
    for suffix in ("rn", "rz", "rd", "ru"):
        agree(f"__float2{word}_{suffix}", boundaries(name), result=dtype)
    agree(f"__int2{word}_rn", integers.astype(np.int32), result=dtype)
    agree(f"__ull2{word}_rn", integers, result=dtype)
    for integer in ("int", "ushort"):
        agree(f"__{word}2{integer}_rz", a)
    for function in ("neg", "abs"):
        agree(f"__h{function} {name}", a, result=dtype)
    for function in ("add", "sub", "mul", "div", "max", "min"):
        agree(f"__h{function} {name}", a, b, result=dtype)
    # CUDA documents +0 as above -0, but for bfloat16 its host code returns the first of the two.
    ordered = (a != 0) | (b != 0) | (name == "f16")
    for function in ("max_nan", "min_nan"):
        agree(f"__h{function} {name}", a[ordered], b[ordered], result=dtype)
    for function in ("eq", "lt", "le", "gt", "ge", "equ", "neu", "ltu", "leu", "gtu", "geu"):
        agree(f"__h{function} {name}", a, b)
    for operator in ("<", ">=", "==", "!="):
        agree(f"operator{operator} {name}", a, b)

    a, b = a.reshape(-1, 2), b.reshape(-1, 2)
    agree(f"__hbge2 {name}", a, b)
    agree(f"__{word}22float2", a, result=np.float32)
    for function in ("hadd2", "hmul2", "hlt2", f"lows2{word}2", f"highs2{word}2"):
        agree(f"__{function} {name}", a, b, result=dtype)
    for function in ("lowhigh2highlow", f"high2{word}2"):
        agree(f"__{function} {name}", a, result=dtype)


@pytest.mark.parametrize("name", ["e4m3", "e5m2", "e2m3", "e3m2", "e2m1"])
def test_packed_types(agree, name):
    family = f"fp{int(name[1]) + int(name[3]) + 1}"
    floats = np.nan_to_num(boundaries(name))  # They differ on infinity and NaN.
    halves = np.nan_to_num(floats.astype(np.float16)).reshape(-1, 2)
    agree(f"{family}_{name} from float", floats)
    agree(f"{family}_{name} from int", np.arange(-70000, 70000, 7, np.int32))
    agree(f"{family}_{name} from __half", halves.ravel())
    agree(f"{family}x2_{name} from float2", floats.reshape(-1, 2))
    agree(f"{family}x2_{name} from __half2", halves)
    agree(f"{family}x4_{name} from float4", floats.reshape(-1, 4))
    agree(f"{family}x4_{name} from halves", halves[::2], halves[1::2])
    agree(f"{family}_{name} to float", codes_of(name), result=np.float32)
    if family == "fp8":
        agree(f"fp8_{name} from double", np.nan_to_num(boundaries(name, np.float64)))


def test_fp8_readers_and_scales(agree):
    codes = np.arange(256, dtype=np.uint8)
    agree("fp8_e4m3 to int", codes)
    agree("fp8_e5m2 to short", codes)
    agree("fp8_e5m2 to __half", codes, result=np.float16)
    agree("fp8x2_e4m3 to __half2", codes.reshape(-1, 2), result=np.float16)
    agree("cvt_e8m0_to_bf16raw", codes, result=DTYPES["bf16"])
    for saturation in np.int32([0, 1]):
        for zero_or_up in np.int32([1, 2]):
            agree("cvt_float_to_e8m0", boundaries("e8m0"), saturation, zero_or_up)
