"""C tests again: on AArch64's NEON under qemu-user, and as clang compiles them."""

from commands import run

KERNEL_TESTS = ("tests/kernel/kernels.c", "tests/kernel/inputs.c")
AARCH64 = ("aarch64-linux-gnu-gcc", "aarch64")
QEMU = ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu")


def build_test(root, tmp_path, sources, compiler, processor):
    settings = {"C_COMPILER": compiler, "SYSTEM_NAME": "Linux", "SYSTEM_PROCESSOR": processor}
    options = [f"-DCMAKE_{name}={value}" for name, value in settings.items()]
    run("cmake", "-S", root, "-B", tmp_path, "-DNARROWFP_CUDA=OFF", *options)
    run("cmake", "--build", tmp_path, "--target", "narrowfp_static")

    folders = ("include", "src", "tests/support", "tests/kernel/without_cmocka")
    inputs = (*sources, "tests/support/support.c", tmp_path / "lib/libnarrowfp.a", "-lm")
    program = tmp_path / "test"
    flags = ["-O2", "-D_GNU_SOURCE", "-DTHINNING=5", *(f"-I{folder}" for folder in folders)]
    run(compiler, *flags, *inputs, "-o", program, cwd=root)
    return program


def test_neon(root, tmp_path):
    assert "checking neon" in run(*QEMU, build_test(root, tmp_path, KERNEL_TESTS, *AARCH64)).stdout


def test_neon_on_all_inputs(root, shared, tmp_path):
    program = build_test(root, tmp_path, ["tests/format/h100.c"], *AARCH64)
    done = run(*QEMU, program, "all", timeout=7000, NARROWFP_ISA="neon", NARROWFP_SHARED=shared)
    assert "casts_agree_with_an_h100: ok" in done.stdout


def test_clang(root, tmp_path):
    program = build_test(root, tmp_path, KERNEL_TESTS, "clang-16", "x86_64")
    assert "checking avx2" in run(program).stdout
