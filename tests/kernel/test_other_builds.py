"""The kernel tests again: on AArch64's NEON under qemu-user, and as clang compiles them."""

import subprocess


def run_kernel_tests(root, tmp_path, compiler, processor, emulator=()):
    settings = {"C_COMPILER": compiler, "SYSTEM_NAME": "Linux", "SYSTEM_PROCESSOR": processor}
    options = [f"-DCMAKE_{name}={value}" for name, value in settings.items()]
    subprocess.run(
        ["cmake", "-S", root, "-B", tmp_path, "-DNARROWFP_CUDA=OFF", *options], check=True
    )
    subprocess.run(["cmake", "--build", tmp_path, "--target", "narrowfp_static"], check=True)

    folders = ("include", "src", "tests/support", "tests/kernel/without_cmocka")
    sources = ("tests/kernel/kernels.c", "tests/kernel/inputs.c", "tests/support/support.c")
    libraries = (tmp_path / "lib/libnarrowfp.a", "-lm")
    program = tmp_path / "kernels"
    flags = ["-O2", "-D_GNU_SOURCE", "-DTHINNING=5", *(f"-I{folder}" for folder in folders)]
    subprocess.run([compiler, *flags, *sources, *libraries, "-o", program], cwd=root, check=True)

    done = subprocess.run([*emulator, program], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_neon(root, tmp_path):
    qemu = ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu")
    output = run_kernel_tests(root, tmp_path, "aarch64-linux-gnu-gcc", "aarch64", qemu)
    assert "checking neon" in output


def test_clang(root, tmp_path):
    assert "checking avx2" in run_kernel_tests(root, tmp_path, "clang-16", "x86_64")
