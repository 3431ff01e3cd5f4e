"""Pretty-printers and $_mx_get_scaled_float, in both dialects."""

import subprocess

from gdb_driver import gdb_command, run_gdb
from printed_types import Case, check_cases, compile_cases, families, numbers_in

PRELUDE = """
#include <hip/hip_bfloat16.h>
#include <hip/hip_ext_ocp.h>
#include <hip/hip_fp4.h>
#include <hip/hip_fp6.h>
#include "look_alikes.h"
"""
CASES = [
    *families("__hip_fp8", e4m3="e4m3", e5m2="e5m2", e4m3_fnuz="e4m3fnuz", e5m2_fnuz="e5m2fnuz"),
    *families("__hip_fp6", e2m3="e2m3", e3m2="e3m2"),
    *families("__hip_fp4", e2m1="e2m1"),
    *(Case(f"__hipext_ocp_fp8_{name}", name) for name in ("e4m3", "e5m2")),
    *(Case(f"__hipext_ocp_fp8x2_{name}", name, 2) for name in ("e4m3", "e5m2")),
    *(Case(f"__hipext_ocp_fp6x32_{name}", name, 32, True, 24) for name in ("e2m3", "e3m2")),
    Case("__hipext_ocp_fp4x2_e2m1", "e2m1", packed=True),
    Case("__amd_bf16x8_storage_t", "bf16", 16),
    *(Case(name, "f16", 2) for name in ("__half", "half", "__half_raw", "ggml_fp16_t")),
    *(Case(name, "f16", 4) for name in ("__half2", "__half2_raw")),
    *(Case(name, "bf16", 4) for name in ("__hip_bfloat162", "__hip_bfloat162_raw")),
    *(Case(name, "bf16", 2) for name in ("__hip_bfloat16", "__hip_bfloat16_raw", "hip_bfloat16")),
    *(Case(name, "bf16", 2) for name in ("nfp_bf16", "ggml_bf16_t")),
    *(Case(name, "bf16", 2) for name in ("ck::bhalf_t", "ck_tile::bfloat16_t")),
    *(
        Case(f"ml_dtypes::float8_{name}", name)
        for name in ("e3m4", "e4m3fnuz", "e4m3b11fnuz", "e5m2", "e5m2fnuz")
    ),
    Case("ml_dtypes::float8_e4m3", "e4m3ieee"),
    Case("ml_dtypes::float8_e4m3fn", "e4m3"),
    Case("ml_dtypes::float8_e8m0fnu", "e8m0"),
    Case("ml_dtypes::float6_e2m3fn", "e2m3"),
    Case("ml_dtypes::float6_e3m2fn", "e3m2"),
    Case("ml_dtypes::float4_e2m1fn", "e2m1"),
    *(Case(name, "e4m3") for name in ("ck::f8_ocp_t", "ck::f8_t")),
    *(Case(name, "e5m2fnuz") for name in ("ck::bf8_fnuz_t", "ck::bf8_t")),
    Case("ck::bf8_ocp_t", "e5m2"),
    Case("ck::f8_fnuz_t", "e4m3fnuz"),
    Case("ck::e8m0_bexp_t", "e8m0"),
    Case("ck::f4_t", "e2m1"),
    Case("ck::f6_t", "e2m3"),
    Case("ck::bf6_t", "e3m2"),
    *(Case(name, "e2m1", packed=True) for name in ("ck::f4x2_pk_t", "ck_tile::pk_float4_e2m1_t")),
    *(Case(f"ck::f6x{count}_pk_t", "e2m3", count * 6 // 8, True) for count in (16, 32)),
    *(Case(f"ck::bf6x{count}_pk_t", "e3m2", count * 6 // 8, True) for count in (16, 32)),
]


def test_every_byte_of_every_type(build, root, tmp_path):
    flags = [f"-I{root}/tests/gdb_values"]
    program = compile_cases(build / "bin/narrowfp-hipcc", tmp_path, PRELUDE, CASES, *flags)
    check_cases(build, program, CASES)


def test_the_default_dialect_shows_what_the_program_computes_with(check_prints):
    check_prints(
        {
            "unit": "1",
            "halving": "0.5",
            "lowest": "5.8774717541114375e-39",
            "poisoned": "nan(0x8000000000000)",
            "single": "{112.0}",
            "zeros": "{0.0, -0.0}",
            "$_mx_get_scaled_float(zeros)": "{0, -0}",
            "$_mx_get_scaled_float(pair, unit)": "{3, -1.5}",
            "$_mx_get_scaled_float(pair, 0.5)": "{1.5, -0.75}",
            "$_mx_get_scaled_float(pair, halving)": "{1.5, -0.75}",
            "$_mx_get_scaled_float(pair_reference, halving_reference)": "{1.5, -0.75}",
            "$_mx_get_scaled_float(pairs[1], dense.scales[2])": "{0.125, 1.5}",
            "$_mx_get_scaled_float(both, dense.bias)": "{0.25, -0.5}",
            "$_mx_get_scaled_float(pair, 1e300)": "{inf, -inf}",
            "$_mx_get_scaled_float(pair)[1]": "-1.5",
            "$_mx_get_scaled_float(rows)": "expected a narrow float or a pack of them, not int",
            "$_mx_get_scaled_float(pair, &rows)": "expected a number, not int *",
            "$_mx_get_scaled_float(pair, both)": "expected one number, but __half2 may hold 2",
        }
    )


def test_the_rocgdb_dialect_differs_only_in_scales_and_zeros(check_prints):
    check_prints(
        {
            "lowest": "1",
            "unit": "1.7014118346046923e+38",
            "zeros": "{0.0, 0.0}",
            "$_mx_get_scaled_float(zeros, lowest)": "{0, 0}",
            "single": "{112.0}",
            "both": "{1.0, -2.0}",
        },
        "--dialect=rocgdb",
    )


def test_qualifiers_references_typedefs_arrays_and_members(check_prints):
    check_prints(
        {
            "pair": "{3.0, -1.5}",
            "pair_reference": "{3.0, -1.5}",
            "halving_reference": "0.5",
            "shaky": "2.5",
            "*weights@2": "{1.5, -448.0}",
            "pairs": "{{3.0, -1.5}, {0.5, 6.0}}",
            "tile": "{{1.0, 2.0, 3.0}, {4.0, 5.0, 0.10009765625}}",
            "dense": "{weights = {1.5, -448.0}, bias = 0.25, scales = {1, 2, 0.25}}",
            "unknowable": "1.5 (e4m3) or 0.75 (e4m3fnuz)",
            "namesake": "{value = 1.5}",
            "neighbour": "{value = 1.5}",
            "/x single": "{__x = 0x6e}",
            "/d dense.scales": "{0, 1, -2}",
            "*nowhere": "Cannot access memory at address 0x0",
            "$_mx_get_scaled_float(*nowhere)": "Cannot access memory at address 0x0",
        }
    )


def test_ggml_blocks_have_its_order_and_its_edge_cases(debug):
    first, last, nvfp4 = map(numbers_in, debug(["print ggml[0]", "print ggml[1]", "print ggml_nv"]))
    assert str(first.tolist()) == str([1.0, *[0.0] * 15, 2.0, *[0.0] * 15])
    assert last.tolist() == [2.0**127, *[0] * 31]
    assert {i: value for i, value in enumerate(nvfp4) if value} == {0: 1, 8: 2, 32: 1, 48: 480}


def test_an_old_value_is_not_read_again(debug):
    *_, old, new = debug(["print pair", "set var pair.__x = 0x11", "print $1", "print pair"])
    assert (old, new) == ("$2 = {3.0, -1.5}", "$3 = {0.5, 0.5}")


def test_a_tensor_shows_its_format_shape_and_first_values(debug):
    changes = ["tensor.data = 0", "tensor.rank = 99", "tensor.rank = 2, tensor.format = 1000"]
    commands = [part for change in changes for part in (f"set var {change}", "print tensor")]
    sound, _, unreadable, _, too_deep, _, unknown = debug(["print tensor", *commands])
    assert sound == "$1 = mxfp4 [2, 32] {0.25, 0.5, 3.0, -3.0, 0.0, 0.0, 0.0, 0.0, ...}"
    assert unreadable.startswith("$2 = mxfp4 [2, 32] <cannot read 4 bytes at 0x0")
    assert "rank = 99" in too_deep
    assert "format = 1000" in unknown


def test_optimised_out_values(build, compile_values):
    commands = ["info locals", "print $_mx_get_scaled_float(pair, rows)", "narrowfp view pairs"]
    outputs = run_gdb(build, [compile_values("-O2")], ["break stop_here", "run", "up", *commands])
    assert "pairs = <optimized out>" in outputs[3]
    assert "optimized out" in outputs[4]
    assert "optimized out" in outputs[5]


def test_a_core_file(build, debug, values, tmp_path):
    debug([f"generate-core-file {tmp_path}/core"])
    commands = ["up", "print dense.weights", "narrowfp explain weights --at 1"]
    _, printed, explained = run_gdb(build, [values, tmp_path / "core"], commands)
    assert printed == "$1 = {1.5, -448.0}"
    assert explained.endswith("-448.0")


def test_the_machine_interface(build, values):
    script = [
        "-enable-pretty-printing",
        "-break-insert stop_here",
        "-exec-run",
        "-stack-select-frame 1",
        "-stack-list-variables --all-values",
        "-var-create pair * pair_reference",
        "-var-create scales * dense.scales",
        "-var-list-children --all-values scales",
        "-var-create bad * *nowhere",
        '-interpreter-exec console "set var pairs[0].__x = 0x11, *(char *)&pair = 0x11"',
        "-var-update --all-values pair",
        '-interpreter-exec console "narrowfp view pairs"',
    ]
    command = gdb_command(build, "--interpreter=mi", values)
    done = subprocess.run(
        command, input="\n".join(script) + "\n", text=True, capture_output=True, check=True
    )
    assert "Python" not in done.stdout + done.stderr
    for expected in (
        '{name="both",value="{1.0, -2.0}"}',
        'name="pair",numchild="0",value="{3.0, -1.5}"',
        'exp="[2]",numchild="0",value="0.25"',
        'changelist=[{name="pair",value="{0.5, 0.5}"',
        '~"e2m1 [4]\\n',
    ):
        assert expected in done.stdout


def test_a_gpus_memory_is_not_shown_as_zeros(build, values, tmp_path):
    driver = tmp_path / "libcuda.so.1"
    subprocess.run(["cc", "-shared", "-xc", "/dev/null", "-o", driver], check=True)
    start = [f"set environment LD_PRELOAD={driver}", "break stop_here", "run", "up"]
    commands = ["print *reserved", "narrowfp view reserved --shape 4", "print *(weight *)buffer"]
    printed, viewed, true_zero = run_gdb(build, [values], start + commands)[len(start) :]
    assert (printed, true_zero) == ("$1 = <in a GPU's memory>", "$2 = 0.0")
    assert viewed.endswith("that is a GPU's address; use --debugger cuda-gdb")
