"""The example hosts as their users run them: on the CPU runtime, and on XRT's no-hardware shim."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ENVIRONMENT = {
    name: os.environ[name] for name in os.environ if not name.startswith(("XILINX", "XCL"))
}


@pytest.fixture
def folder(tmp_path, root):
    """A folder with an instruction stream and an xclbin of three kernels."""
    (tmp_path / "insts.txt").write_text("06030100\r\n0xDEADBEEF\r\n\r\n")
    write_xclbin(root, tmp_path / "a.xclbin", "first", "MLIR_AIE_tanh", "MLIR_AIE")
    return tmp_path


def write_xclbin(root, path, *kernels):
    script = root / "examples/host/empty_xclbin.py"
    subprocess.run([sys.executable, script, path, *kernels], check=True)


@pytest.fixture
def shim(build, folder):
    cache = (build / "CMakeCache.txt").read_text()
    library = Path(re.search("NARROWFP_XRT_LIBRARY:FILEPATH=(.*)", cache)[1])
    (folder / "lib").symlink_to(library.parent)
    return {"XILINX_XRT": str(folder), "XCL_EMULATION_MODE": "noop"}


@pytest.fixture
def run(build, folder):
    def run(program, arguments, status=0, **environment):
        command = [build / "examples/bin" / program, *arguments.split()]
        options = {"cwd": folder, "env": ENVIRONMENT | environment, "text": True, "timeout": 60}
        done = subprocess.run(command, capture_output=True, check=False, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


EACH_HOST_AND_STATUS = pytest.mark.parametrize(
    ("host", "refused"), [("tanh_host", 2), ("mlir_aie_host", 1)]
)
EACH_HOST = pytest.mark.parametrize("host", ["tanh_host", "mlir_aie_host"])
FILES = "-x a.xclbin -i insts.txt"


def test_the_c_host_runs_on_the_cpu_runtime(run, folder):
    output = run("tanh_host", "-i insts.txt --rows 3 --warmup 2 --iters 3 -t 16")
    assert "2 instructions" in output
    assert "3 runs after 2 to warm up" in output
    assert output.endswith("PASS\n")
    assert (folder / "trace.txt").read_text() == "06030100\ndeadbeef\n00000000\n00000000\n"


def test_a_seed_brings_the_same_matrix_back(run):
    def matrix(seed):
        return run("tanh_host", f"-i insts.txt --seed {seed}").split("output:")[1]

    assert matrix(1) == matrix(1) != matrix(2)


def test_the_cpp_host_runs_on_the_cpu_runtime(run, folder):
    output = run("mlir_aie_host", f"{FILES} --cpu --warmup 1 --iters 2 -t 8")
    assert output.endswith("PASS\n")
    assert (folder / "trace.txt").read_text() == "06030100\ndeadbeef\n"


@EACH_HOST
def test_a_host_loads_and_runs_on_the_shim(run, shim, folder, host):
    output = run(host, f"{FILES} -k MLIR -v 1 -t 8 --verify=false", **shim)
    assert (
        "Loading xclbin: a.xclbin\nKernel opcode: MLIR\nName: first\nName: MLIR_AIE_tanh\n"
        "Registering xclbin: a.xclbin\n"
    ) in output
    assert "Getting handle to kernel:MLIR_AIE_tanh\n" in output
    assert (folder / "trace.txt").read_text() == "00000000\n00000000\n"
    # The shim computes nothing, and the check must notice.
    assert run(host, FILES, status=1, **shim).endswith("FAIL\n")


@EACH_HOST
@pytest.mark.parametrize(
    ("prefix", "name"), [("", "first"), ("-k MLIR_AIE", "MLIR_AIE_tanh"), ("-k fi", "first")]
)
def test_the_first_kernel_with_the_prefix_is_found(run, host, prefix, name):
    assert run(host, f"{FILES} {prefix} --which") == f"{name}\n"


@EACH_HOST_AND_STATUS
def test_no_match_lists_the_kernels(run, shim, root, folder, host, refused):
    assert (
        "No kernel in the xclbin starts with 'AIE'. "
        "Available kernels: first, MLIR_AIE_tanh, MLIR_AIE\n"
    ) in run(host, f"{FILES} -k AIE", refused, **shim)
    write_xclbin(root, folder / "a.xclbin")
    assert "Available kernels: (none)" in run(host, FILES, refused, **shim)


@EACH_HOST_AND_STATUS
def test_a_missing_driver_or_device_is_an_error_not_an_abort(run, shim, host, refused):
    for environment in ({}, shim | {"XILINX_XRT": "/absent"}, shim | {"XCL_EMULATION_MODE": "x"}):
        assert "XRT cannot open device 0" in run(host, FILES, refused, **environment)


@EACH_HOST_AND_STATUS
def test_a_damaged_xclbin_is_refused(run, shim, folder, host, refused):
    path = folder / "a.xclbin"
    whole = path.read_bytes()
    for content, reason in [
        (b"", "is not an xclbin"),
        (whole[1:], "is not an xclbin"),
        (whole[:100], "is shorter than"),
        (whole[:-1], "is shorter than"),
        (whole[:448] + b"\xff" * 4 + whole[452:], "is shorter than"),
        (whole[:480] + b"\xff" * 8 + whole[488:], "is shorter than"),
        (whole.replace(b"</project>", b"<<project>"), "XRT cannot load"),
    ]:
        path.write_bytes(content)
        assert reason in run(host, FILES, refused, **shim)


@EACH_HOST_AND_STATUS
def test_a_missing_file_stops_the_run(run, shim, host, refused):
    for arguments, reason in [
        ("-x absent -i insts.txt", "File does not exist: absent"),
        ("-x a.xclbin -i absent", "File does not exist: absent"),
        ("-x a.xclbin", "Missing required argument: instr"),
        (f"{FILES} --speed", "speed"),
    ]:
        output = run(host, arguments, refused, **shim)
        assert reason in output
        assert "instructions" not in output


@EACH_HOST
def test_help_is_no_failure(run, host):
    assert {"--xclbin", "--trace_file", "--which"} <= set(re.findall(r"--\w+", run(host, "-h")))


def compiles(build, source):
    command = ["cc", "-std=c11", "-fsyntax-only", f"-I{build}/include", "-xc", "-"]
    source = f"#include <narrowfp/testkit.h>\nvoid f(nfp_bf16 a, nfp_bf16 b) {{ {source}; }}"
    return subprocess.run(command, input=source.encode(), check=False).returncode == 0


def test_arithmetic_on_the_bits_of_a_bf16_does_not_compile(build):
    assert compiles(build, "a = nfp_bf16_add(a, b)")
    for source in ("a + b", "a < b", "a = 1", "float x = a", "nfp_bf16_tanh(0x3F80)"):
        assert not compiles(build, source)


def test_linking_with_test_utils_brings_the_whole_kit(build, folder):
    if os.environ.get("NARROWFP_SANITIZE"):
        pytest.skip("a sanitized library needs its own link flags")
    source = "#include <narrowfp/testkit.h>\nint main(void) { nfp_xrt_close(0); nfp_version();"
    source += " return nfp_nearly_equal(1, 2); }"
    command = ["cc", "-xc", "-", f"-I{build}/include", f"-L{build}/lib", "-ltest_utils"]
    subprocess.run(
        [*command, f"-Wl,-rpath,{build}/lib"], input=source.encode(), cwd=folder, check=True
    )
    subprocess.run(folder / "a.out", check=True)
