"""The example kernels give the same results on a GPU as on our CPU runtime with waves of 32.

Both sides add in the same order, so even sums of random floats must be the same bits.
"""

from concurrent.futures import ThreadPoolExecutor

import narrowfp
import numpy as np
import pytest
from commands import run

RNG = np.random.default_rng(9)


def normal(*shape):
    return RNG.standard_normal(shape, np.float32)


def fp8(rows):
    return narrowfp.encode(normal(rows, 70) * 50, "e4m3")


# Numbers, arrays that travel as files, and the names of the files that are written.
ARGUMENTS = {
    "compact": [205, normal(40, 205), "kept"],
    "fp8_gemm": [70, fp8(35), normal(35), fp8(18), normal(18), "d"],
    "histogram": [RNG.integers(0, 256, 50_001, np.uint8), "counts"],
    "matmul": [50, 21, normal(37, 50), normal(50, 21), "c"],
    "mx_quantize": [
        np.ldexp(normal(99, 32), RNG.integers(-140, 120, (99, 1), np.int32)),
        "codes",
        "scales",
    ],
    "reduce": [1001, normal(50, 1001), "sums"],
    "rms_norm": [150, narrowfp.encode(normal(51, 150), "bf16"), "y"],
    "scan": [700, RNG.integers(-1000, 1000, (3, 700), np.int32), "sums"],
    "softmax": [333, normal(60, 333) + 200, "y"],
    "transpose": [70, normal(45, 70), "y"],
}

# CUDA's expf is within 2 ULPs and the C library's within 1. A softmax divides one by a sum of more.
ULPS = {"softmax": 8}


@pytest.fixture(scope="module")
def programs(gpu, root, build, tmp_path_factory):
    assert {path.stem for path in root.glob("examples/kernels/*.hip")} == set(ARGUMENTS)
    folder = tmp_path_factory.mktemp("examples")
    compilers = {
        "gpu": ["nvcc", "-x", "cu", "-arch=native", "-fmad=false", f"-I{root}/tests/cuda/as_cuda"],
        "cpu": [build / "bin/narrowfp-hipcc", "-O1"],
    }
    commands = [
        [*compiler, root / f"examples/kernels/{name}.hip", "-o", folder / f"{name}.{side}"]
        for side, compiler in compilers.items()
        for name in ARGUMENTS
    ]
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda command: run(*command), commands))
    return folder


def results_of(program, arguments, folder):
    folder.mkdir()
    words = [f"in{i}" if isinstance(x, np.ndarray) else x for i, x in enumerate(arguments)]
    for word, argument in zip(words, arguments, strict=True):
        if isinstance(argument, np.ndarray):
            argument.tofile(folder / word)
    run(program, *words, cwd=folder, NARROWFP_WAVE_SIZE=32)
    return [np.fromfile(folder / name, np.uint8) for name in arguments if isinstance(name, str)]


@pytest.mark.parametrize("name", ARGUMENTS)
def test_example(programs, tmp_path, name):
    on_gpu, on_cpu = (
        results_of(programs / f"{name}.{side}", ARGUMENTS[name], tmp_path / side)
        for side in ("gpu", "cpu")
    )
    for actual, expected in zip(on_gpu, on_cpu, strict=True):
        assert expected.any()
        if name in ULPS:
            np.testing.assert_array_max_ulp(actual.view("f4"), expected.view("f4"), ULPS[name])
        else:
            np.testing.assert_array_equal(actual, expected)
