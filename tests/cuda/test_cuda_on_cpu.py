"""The back end's kernels, built for our CPU runtime, agree with the CPU's own code.

That covers everything but src/cuda/device.c and the GPU's conversion instructions, with no GPU.
"""

import pytest
from commands import run


@pytest.fixture(scope="module")
def agree(root, build, tmp_path_factory):
    program = tmp_path_factory.mktemp("on_cpu") / "agree"
    here = root / "tests/cuda/on_cpu"
    sources = [*root.glob("src/cuda/kernels/*.cu"), here / "device.hip"]
    flags = ["-O1", "-g0", f"-I{root}/src", "-include", here / "cuda_names.h"]
    libraries = (build / "tests/cuda/agree_libraries.txt").read_text().split(";")
    wrap = "-Wl,--wrap=nfp_compare"
    run(build / "bin/narrowfp-hipcc", *flags, *sources, *libraries, wrap, "-o", program)
    return program


@pytest.mark.parametrize(
    ("kind", "count"), [("convert", 4000), ("ties", 200), ("compare", 600), ("matmul", 400)]
)
def test_the_kernels_agree(agree, kind, count):
    assert run(agree, kind, 0, count, NARROWFP_WAVE_SIZE=32).stdout.endswith(" 0 failures\n")
