"""The runtime on AArch64, on ucontext, and with Clang's sanitizers."""

import os
import subprocess

import planted
import pytest


def compile_with_runtime(root, folder, compiler, *flags):
    """Build the runtime from its sources, and planted.c against it."""
    sources = [*root.glob("src/simt/*.c"), *root.glob("src/base/*.c")]
    (folder / "lib").mkdir()
    (folder / "include").symlink_to(root / "include")
    options = ["-O1", "-shared", "-fPIC", "-fvisibility=hidden", "-fno-omit-frame-pointer"]
    options += ["-D_GNU_SOURCE", "-Wall", "-Werror", f"-I{root}/include", f"-I{root}/src"]
    library = folder / "lib/libnarrowfp-simt.so"
    subprocess.run([compiler, *options, *flags, *sources, "-o", library, "-lm"], check=True)
    return planted.compile_against(folder, folder / "planted", compiler, "-O2")


def test_aarch64(root, build, tmp_path):
    qemu = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
    parts = ("context", "device", "errors", "handles", "launch", "place", "resource", "stream")
    hip = [f"-I{root}/hip/include", *(root / f"hip/runtime/{part}.c" for part in parts)]
    program = compile_with_runtime(root, tmp_path, "aarch64-linux-gnu-gcc", *hip)
    planted.check_runtime([*qemu, *program])

    # Unoptimised, the runtime tells diverged lanes apart by walking this processor's frames.
    compiler, waves = "aarch64-linux-gnu-g++", tmp_path / "waves"
    hipcc = [build / "bin/narrowfp-hipcc", "-O0", "-c", root / "tests/hip/programs/waves.hip"]
    subprocess.run(hipcc, check=True, cwd=tmp_path, env=os.environ | {"NARROWFP_CXX": compiler})
    library = tmp_path / "lib/libnarrowfp-simt.so"
    subprocess.run([compiler, f"{waves}.o", library, "-o", waves], check=True)
    assert planted.run([*qemu, waves]).stdout.endswith(" checks, 0 failed\n")


def test_ucontext(root, tmp_path):
    planted.check_runtime(compile_with_runtime(root, tmp_path, "gcc", "-DNFP_USE_UCONTEXT"))


def test_built_by_clang(root, tmp_path):
    planted.check_runtime(compile_with_runtime(root, tmp_path, "clang-16"))


@pytest.mark.parametrize(
    ("sanitizer", "check"),
    [("address", planted.check_address_sanitizer), ("thread", planted.check_thread_sanitizer)],
)
def test_clangs_sanitizers(build, tmp_path, sanitizer, check):
    flags = ("-O1", "-gdwarf-4", f"-fsanitize={sanitizer}")
    check(planted.compile_against(build, tmp_path / "planted", "clang-16", *flags))
