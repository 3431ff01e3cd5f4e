"""The speed of a passing comparison, and the cost of a diagnosis.

Usage: run.py BUILD. Everything runs on one thread.
"""

import ctypes
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from harness import interleaved, processor, table

sys.path.insert(0, str(Path(sys.argv[1]) / "python"))
import narrowfp
from narrowfp._compare import c_compare_options
from narrowfp._tensor import c_tensor

IN_CACHE = (16, 4096)
STREAMING = (16384, 4096)
RTOL, ATOL = 1e-5, 1e-8  # Those of numpy.allclose.

Job = Callable[[], object]
Operand = np.ndarray | narrowfp.Tensor


def comparing(
    actual: Operand, expected: Operand, causes: list[str] | None, **allowed: float
) -> Job:
    """Call the C library, after checking that it matches or else names these causes."""
    found = narrowfp.compare(actual, expected, **allowed)
    if (None if found else [cause.id for cause in found.causes]) != causes:
        sys.exit(f"expected {causes}, but:\n{found}")
    arguments = c_tensor(actual), c_tensor(expected), c_compare_options({**allowed, "threads": 1})

    bare, result = ctypes.PyDLL("libnarrowfp.so.0"), ctypes.c_void_p()  # The one that is loaded.
    compare = partial(bare.nfp_compare, *map(ctypes.byref, (result, *arguments)), None)

    def job() -> None:
        if compare():
            sys.exit("nfp_compare failed")
        bare.nfp_comparison_free(result)

    return job


def reading(build: Path, both: np.ndarray, ahead: int) -> Job:
    loop = ctypes.CDLL(str(build / "bench/libmemory_limits.so")).read_memory
    start = both.ctypes.data + -both.ctypes.data % 64
    return partial(loop, *map(ctypes.c_size_t, (start, both.nbytes - 64, ahead)))


def passing(build: Path, shape: tuple[int, int]) -> list[list[str]]:
    both = np.empty((3, *shape), np.float32)
    close, expected, same = both
    expected[:] = same[:] = np.random.default_rng(1).standard_normal(shape, np.float32)
    np.multiply(expected, np.float32(1 + 2**-22), out=close)
    ours = {
        "f32, identical": comparing(same, expected, None),
        "f32, within rtol": comparing(close, expected, None, rtol=RTOL, atol=ATOL),
    }
    limits = {f"limit {ahead}": reading(build, both[:2], ahead) for ahead in (0, 2048, 16384)}
    peer = {"numpy": partial(np.allclose, close, expected, RTOL, ATOL)}
    seconds = interleaved(ours | limits | peer, 75 if shape == IN_CACHE else 15)
    limit = min(seconds[name] for name in limits)
    return [
        [
            name,
            "in cache" if shape == IN_CACHE else "streaming",
            f"{expected.size / seconds[name] / 1e9:.2f}",
            f"{seconds['numpy'] / seconds[name]:.1f}x",
            f"{limit / seconds[name]:.0%}",
        ]
        for name in ours
    ]


def diagnosing() -> list[list[str]]:
    x = np.random.default_rng(1).standard_normal(STREAMING, np.float32)
    noisy = x + np.float32(1e-3) * x[::-1]
    unwritten = x.copy()
    unwritten[-16:] = 0
    cases = {
        "f32": (x.copy(), {"unwritten": unwritten, "constant-factor": 2 * x, "": noisy}),
    }
    for fmt in ("e4m3", "mxfp4"):
        quantize = partial(narrowfp.quantize, fmt=fmt)
        swapped = np.ascontiguousarray(x.reshape(-1, 2)[:, ::-1]).reshape(x.shape)
        faulty = {"truncation": quantize(x, rounding="zero"), "nibble-order": quantize(swapped)}
        cases[fmt] = (quantize(x), {**faulty, "": quantize(noisy)})

    rows = []
    for fmt, (right, wrong) in cases.items():
        jobs = {cause: comparing(actual, x, cause.split()) for cause, actual in wrong.items()}
        seconds = interleaved({"passing": comparing(right, x, None), **jobs}, 3)
        rows += [
            [
                f"{fmt} against f32",
                cause or "noise",
                f"{seconds[cause]:.2f}",
                f"{seconds[cause] / seconds['passing']:.1f}x",
            ]
            for cause in wrong
        ]
    return rows


def main() -> None:
    build = Path(sys.argv[1])
    print(f"{processor()}; one thread; NumPy {np.__version__}\n")
    header = ["Passing", "Data", "Gelem/s", "Ratio to numpy.allclose", "Of the reading limit"]
    print(
        table(header, passing(build, IN_CACHE) + passing(build, STREAMING)), end="\n\n", flush=True
    )
    print(table(["64 Mi elements", "Fault", "Seconds", "Time over a passing one's"], diagnosing()))


if __name__ == "__main__":
    main()
