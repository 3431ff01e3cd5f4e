"""narrowfp-hipcc as a build tool."""

import os
import re
import shutil
import signal
import subprocess

import pytest

MAKEFILE = """\
FLAGS = -std=c++14 -O1 -Wall -Werror -I include -DANSWER=42 --offload-arch=gfx942 \\
        -mllvm -amdgpu-early-inline-all=true -fno-gpu-rdc -munsafe-fp-atomics --rocm-path=/opt/rocm
app: main.o out/plain.o libkernels.a
\t$(HIPCXX) -fgpu-rdc --hip-link libkernels.a main.o out/plain.o -L/opt/rocm/lib -lamdhip64 -o $@
main.o: main.cpp
\t$(HIPCXX) $(FLAGS) -MMD -MP -c $<
out/plain.o: plain.c
\t$(HIPCXX) -MD -c $< -o $@
out/kernels.o: kernels.txt
\t$(HIPCXX) $(FLAGS) -MMD -MF out/kernels.dep -fPIC -c -x hip $< -o$@
libkernels.a: out/kernels.o bonus.hip
\t$(HIPCXX) --emit-static-lib $^ -o $@
-include main.d out/plain.d out/kernels.dep
"""
SOURCES = {
    "Makefile": MAKEFILE,
    "include/kernels.h": "#include <hip/hip_runtime.h>\n"
    "__global__ void answer(int *);\nextern __device__ int bonus;\n",
    "kernels.txt": '#include "kernels.h"\n'
    "__global__ void answer(int *out) { *out = ANSWER + bonus; }\n",
    "bonus.hip": "__device__ int bonus = 100;\n",
    "plain.c": "#include <hip/hip_runtime.h>\n"
    "int devices(void) { int new; hipGetDeviceCount(&new); return new; }\n",
    "main.cpp": '#include "kernels.h"\nextern "C" int devices();\n'
    'int main() { int n; answer<<<1, 1>>>(&n); printf("%d %d", n, devices()); }\n',
}
TRIVIAL = "__global__ void kernel() {}\nint main() {}\n"


def test_makefile_with_libraries_and_dependency_files(run, build, tmp_path):
    project = tmp_path / "my project"
    for folder in ("include", "out"):
        (project / folder).mkdir(parents=True)
    for name, text in SOURCES.items():
        (project / name).write_text(text)

    def make(*options):
        hipcxx = f"HIPCXX={build}/bin/narrowfp-hipcc"
        return run("make", hipcxx, *options, cwd=project, MAKEFLAGS="", MAKELEVEL="")

    assert make().stderr == ""
    assert run(project / "app").stdout == "142 1"
    assert "is up to date" in make().stdout
    assert (project / "out/plain.d").read_text().startswith("out/plain.o: plain.c")
    planned = make("--dry-run", "--what-if=include/kernels.h").stdout
    assert ("main.cpp" in planned, "kernels.txt" in planned, "plain.c" in planned) == (1, 1, 0)


def test_moved_tree_uses_its_own_headers_and_libraries(run, build, tmp_path):
    moved = tmp_path / "a, moved tree"
    for folder in ("include", "lib", "share"):
        shutil.copytree(build / folder, moved / folder)
    (moved / "bin").mkdir()
    shutil.copy(build / "bin/narrowfp-hipcc", moved / "bin")
    (tmp_path / "hipcc").symlink_to(moved / "bin/narrowfp-hipcc")
    (tmp_path / "a.hip").write_text("int devices();\n")
    (tmp_path / "b.cu").write_text(
        "#include <hip/hip_runtime_api.h>\nint main() { return hipInit(0); }\n"
    )
    run("./hipcc", "a.hip", "b.cu", cwd=tmp_path)
    run(tmp_path / "a.out")
    assert f"{moved}/lib/libnarrowfp-hip" in run("ldd", tmp_path / "a.out").stdout
    listed = run("./hipcc", "-M", "b.cu", cwd=tmp_path).stdout
    assert "tree/share/narrowfp/include/hip/hip_runtime_api.h" in listed


def test_errors_point_at_the_users_lines(hipcc, tmp_path):
    lines = [
        "#include <hip/hip_runtime.h>",
        "__global__ void __launch_bounds__(64) kernel(int *) {",
        "    first_unknown; // error",
        "}",
        "int main() {",
        "    no_such_kernel<<<1, 1>>>(nullptr); // error",
        "    kernel<<<1,",
        "             second_unknown>>>(nullptr); // error",
        "    kernel<<<1, 1>>>(1.5); // error",
        "    kernel<<<1, 1>>(nullptr); // error",
        "}",
    ]
    (tmp_path / "bad.hip").write_text("\r\n".join(lines), encoding="utf-8-sig")
    report = hipcc("-c", "bad.hip", cwd=tmp_path, status=1, TMPDIR=tmp_path).stderr
    # g++ explains each overload that it rejects with an error of its own.
    report = re.sub(r"substitution failed:\n.*", "", report)
    places = {tuple(line.split(":")[:2]) for line in report.splitlines() if " error: " in line}
    assert places == {("bad.hip", str(n)) for n, text in enumerate(lines, 1) if "error" in text}
    assert list(tmp_path.iterdir()) == [tmp_path / "bad.hip"]


@pytest.mark.parametrize(
    "text",
    [
        "<<<",
        "k<<<1",
        ")<<<1>>>(",
        "extern __shared__",
        "__launch_bounds__(",
        "f() { do __any(",
        "typedef __attribute__((ext_vector_type(",
        "'",
    ],
)
def test_broken_source_is_the_compilers_to_report(hipcc, tmp_path, text):
    (tmp_path / "bad.hip").write_text(text)
    assert "bad.hip:1" in hipcc("-c", "bad.hip", cwd=tmp_path, status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "variables", "message"),
    [
        ([], {}, "no input files"),
        (["a.hip", "-o"], {}, "-o needs a value"),
        (["-x", "fortran", "a.hip"], {}, "expected hip"),
        (["a.hip", "-o", "./a.hip"], {}, "would overwrite a source file"),
        (["a.hip"], {"NARROWFP_CXX": "no-such-compiler"}, "cannot run no-such-compiler"),
        (["a.hip"], {"TMPDIR": "absent"}, "cannot make a folder in absent"),
    ],
)
def test_bad_usage(hipcc, tmp_path, arguments, variables, message):
    (tmp_path / "a.hip").write_text(TRIVIAL)
    assert message in hipcc(*arguments, cwd=tmp_path, status=2, **variables).stderr
    assert (tmp_path / "a.hip").read_text() == TRIVIAL


def test_a_wave_size_chosen_when_building_is_a_constant(hipcc, run, tmp_path):
    (tmp_path / "a.hip").write_text(
        "#include <hip/hip_runtime.h>\n"
        "static_assert(warpSize == 32 && __AMDGCN_WAVEFRONT_SIZE == 32);\n"
        '__global__ void vote() { if (auto m = __ballot(1); !threadIdx.x) printf("%llx ", m); }\n'
        "int main() { vote<<<1, 64>>>(); hipDeviceProp_t p; hipGetDeviceProperties(&p, 0);\n"
        '             printf("%d", p.warpSize); }\n'
    )
    (tmp_path / "b.hip").write_text("")
    hipcc("-O0", "-c", "-mwavefrontsize64", "-mno-wavefrontsize64", "a.hip", cwd=tmp_path)
    hipcc("a.o", cwd=tmp_path)
    assert run(tmp_path / "a.out", NARROWFP_WAVE_SIZE=64).stdout == "ffffffff 32"
    hipcc("a.o", "-mwavefrontsize64", "b.hip", cwd=tmp_path)
    assert "mixes -mwavefrontsize64" in run(tmp_path / "a.out", status=1).stderr


def test_help_and_version(hipcc):
    assert "Examples:" in hipcc("--help").stdout
    assert hipcc("--version").stdout.startswith("narrowfp-hipcc 0.")


def test_interrupt_leaves_no_scratch_files(build, tmp_path):
    compiler, scratch = tmp_path / "slow", tmp_path / "scratch"
    compiler.write_text("#!/bin/sh\necho started\nexec sleep 60\n")
    compiler.chmod(0o755)
    scratch.mkdir()
    environment = os.environ | {"NARROWFP_CXX": str(compiler), "TMPDIR": str(scratch)}
    command = [build / "bin/narrowfp-hipcc", "a.hip"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as wrapper:
        assert wrapper.stdout.readline() == b"started\n"
        assert any(scratch.iterdir())
        wrapper.terminate()
        assert wrapper.wait() == -signal.SIGTERM
    assert not any(scratch.iterdir())
