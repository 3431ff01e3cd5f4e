"""The printers on CUDA's, PyTorch's and CUTLASS's real headers."""

import pytest
from gdb_driver import run_gdb
from peer_headers import cuda_include, cutlass_include, torch_include
from printed_types import Case, check_cases, compile_cases, families

CUDA_CASES = [
    *families("__nv_fp8", e4m3="e4m3", e5m2="e5m2", e8m0="e8m0"),
    *families("__nv_fp6", e2m3="e2m3", e3m2="e3m2"),
    *families("__nv_fp4", e2m1="e2m1"),
    *(Case(name, "f16", 2) for name in ("__half", "__half_raw", "half", "nv_half", "__nv_half")),
    *(Case(name, "f16", 4) for name in ("__half2", "__half2_raw", "half2", "nv_half2")),
    *(Case(name, "bf16", 2) for name in ("__nv_bfloat16", "__nv_bfloat16_raw", "nv_bfloat16")),
    *(Case(name, "bf16", 4) for name in ("__nv_bfloat162", "__nv_bfloat162_raw", "nv_bfloat162")),
]
TORCH_CASES = [
    *(Case(f"c10::Float8_{name}", name) for name in ("e4m3fnuz", "e5m2", "e5m2fnuz")),
    Case("c10::Float8_e4m3fn", "e4m3"),
    Case("c10::Float8_e8m0fnu", "e8m0"),
    Case("c10::Float4_e2m1fn_x2", "e2m1", packed=True),
    Case("c10::BFloat16", "bf16", 2),
    Case("c10::Half", "f16", 2),
]
CUTLASS_CASES = [
    *(Case(f"cutlass::float_{name}_t", name) for name in ("e4m3", "e5m2", "e2m3", "e3m2", "e2m1")),
    *(Case(f"cutlass::detail::float_{n}_unpacksmem_t", n) for n in ("e2m3", "e3m2", "e2m1")),
    *(Case(f"cutlass::detail::float_{name}_unpack8bits_t", name) for name in ("e2m3", "e3m2")),
    Case("cutlass::float_ue8m0_t", "e8m0"),
    Case("cutlass::bfloat16_t", "bf16", 2),
    Case("cutlass::half_t", "f16", 2),
    Case("cutlass::Array<cutlass::float_e2m1_t, 16>", "e2m1", 8, packed=True),
]

# Each vendor's own code makes the values `made_*`, which shows the order of their elements.
CUDA = """
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>
__nv_fp4x4_e2m1 made_0(float4{3, -1.5F, 0.5F, 6});
__nv_fp6x2_e2m3 made_1(float2{7.5F, -0.125F});
__nv_fp8x2_e5m2 made_2(float2{2.5F, -3072});
"""
TORCH = "".join(f"#include <c10/util/{case.type[5:]}.h>\n" for case in TORCH_CASES)
TORCH += "c10::Float8_e8m0fnu made_0(0.25F); at::BFloat16 made_1(-3);"
CUTLASS = """
#include <cutlass/array.h>
#include <cutlass/numeric_types.h>
cutlass::float_ue4m3_t made_0(1.75F), made_1 = cutlass::float_ue4m3_t::bitcast(0xb8);
static_assert(cutlass::sizeof_bits<cutlass::float_ue4m3_t>::value == 8);
float made_2 = float(made_1);
auto made_3 = [] {
    cutlass::Array<cutlass::float_e2m1_t, 4> array;
    for (int i = 0; i < 4; i++)
        array[i] = cutlass::float_e2m1_t(i);
    return array;
}();
"""


@pytest.mark.parametrize(
    ("include", "prelude", "cases", "made"),
    [
        (
            cuda_include,
            CUDA,
            CUDA_CASES,
            ["{3.0, -1.5, 0.5, 6.0}", "{7.5, -0.125}", "{2.5, -3072.0}"],
        ),
        (torch_include, TORCH, TORCH_CASES, ["0.25", "-3.0"]),
        (cutlass_include, CUTLASS, CUTLASS_CASES, ["1.75", "1.0", "1", "{0.0, 1.0, 2.0, 3.0}"]),
    ],
    ids=["cuda", "torch", "cutlass"],
)
def test_real_headers(build, tmp_path, include, prelude, cases, made):
    program = compile_cases("g++", tmp_path, prelude, cases, *include())
    check_cases(build, program, cases)
    commands = ["break main", "run", *(f"output made_{k}" for k in range(len(made)))]
    assert run_gdb(build, [program], commands)[2:] == made
