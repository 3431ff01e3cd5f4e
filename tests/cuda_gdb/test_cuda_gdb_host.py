"""cuda-gdb in host code, which needs no GPU."""

import subprocess

from cuda_checks import check_every_code, check_made_values
from gdb_driver import run_gdb


def test_every_code_of_every_type(cuda_gdb, line):
    check_every_code(cuda_gdb, line("values.cu", "host"), {"on_host": 10})


def test_values_that_cuda_made(cuda_gdb, line):
    start = line("values.cu", "host formats")
    check_made_values(cuda_gdb, start, line("values.cu", "made"), on_gpu=False)


def test_a_host_thread_is_in_no_lane(cuda_gdb):
    commands = ["print $_lane", "print $_dispatch_pos", "info lanes", "lane 1"]
    assert cuda_gdb("lanes.cu", ["break main if $_lane == 0", "run", *commands])[2:] == [
        "$1 = 0",
        '$2 = ""',
        "No lanes.",
        "The selected thread is not running a kernel.",
    ]


def test_a_program_for_the_cpu_runtime(build, root, cuda_gdb_program, tmp_path):
    source = root / "examples/demo/quantise.hip"
    subprocess.run([build / "bin/narrowfp-hipcc", "-g", source], cwd=tmp_path, check=True)
    stop = "narrowfp break quantise.hip:20 --group 2 --thread 21"
    stop += " if $_mx_get_scaled_float(packed, scale)[0] == -1.5"
    commands = [
        stop,
        "run",
        "print $_lane_workgroup_pos",
        "print packed",
        "lane 22",
        "print $_lane",
    ]
    outputs = run_gdb(build, ["--debugger", cuda_gdb_program, tmp_path / "a.out"], commands)
    assert outputs[2:4] + outputs[5:] == ['$1 = "[21,0,0]"', "$2 = {-3.0, 2.0}", "$3 = 22"]
