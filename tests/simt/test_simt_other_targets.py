"""The runtime on AArch64, on ucontext, and with Clang's sanitizers."""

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


def test_aarch64(root, tmp_path):
    program = compile_with_runtime(root, tmp_path, "aarch64-linux-gnu-gcc")
    planted.check_runtime(["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", *program])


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
