"""Matrix products beside OpenBLAS's sgemm and MMA-Sim, and how far in K each bound is of use.

Usage: run.py BUILD [SIZE]
"""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

# OpenBLAS reads these as NumPy loads. Where they pin it to AVX2, it runs at half its rate.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(sys.argv[1]).resolve() / "python"))

import narrowfp
import numpy as np
import torch
from harness import interleaved, processor, table
from mmasim.nv_ptx import WGMMA

#: Unit, inputs and further keywords.
CASES = (
    ("hopper-wgmma", "e4m3", {}),
    ("hopper-wgmma", "fp8_block", {"promote_every": 128}),
    ("hopper-wgmma", "bf16", {}),
    ("hopper-mma", "e4m3", {}),
    ("ada", "e4m3", {}),
    ("ampere", "bf16", {}),
    ("blackwell", "mxfp8", {}),
    ("blackwell", "nvfp4", {}),
    ("cdna2", "f16", {}),
    ("cdna3", "e4m3fnuz", {}),
    ("cdna3", "bf16", {}),
    ("f32-fma", "f32", {}),
    ("exact", "bf16", {}),
)
SIMULATED = {"e4m3": torch.float8_e4m3fn, "bf16": torch.bfloat16}
TILE = (64, 256)  # wgmma's largest, on which MMA-Sim is fastest.
BOUNDED = (
    ("hopper-wgmma", "e4m3", "f32"),
    ("hopper-wgmma", "bf16", "f32"),
    ("hopper-wgmma", "f16", "f16"),
    ("ada", "e4m3", "f32"),
    ("blackwell", "mxfp8", "f32"),
    ("cdna3", "e4m3fnuz", "f32"),
)

Job = Callable[[], object]


def normal(*shape: int) -> np.ndarray:
    return np.random.default_rng(1).standard_normal(shape, np.float32)


def with_isa(isa: str, job: Job) -> None:
    os.environ["NARROWFP_ISA"] = isa
    job()
    del os.environ["NARROWFP_ISA"]


def simulated(fmt: str, x: np.ndarray) -> tuple[Job, int]:
    """Return one instruction of MMA-Sim, checked against ours, and its multiply-adds."""
    (m, n), k = TILE, 32 // SIMULATED[fmt].itemsize
    a, b = (torch.from_numpy(part).to(SIMULATED[fmt]) for part in (x[0, :m, :k], x[1, :n, :k]))
    job = partial(WGMMA("Hopper", f"m{m}n{n}k{k}.f32.{fmt}.{fmt}"), a, b.T, torch.zeros(TILE))
    narrowfp.testing.assert_close(narrowfp.matmul(a, b, "hopper-wgmma"), job())
    return job, m * n * k


def speed_rows(x: np.ndarray, unit: str, fmt: str, keywords: dict[str, int]) -> list[list[str]]:
    """Time one case in turns with sgemm, since a shared machine's speed drifts within a minute."""
    a, b = (narrowfp.quantize(part, fmt) for part in x)
    ours = partial(narrowfp.matmul, a, b, unit, threads=1, **keywords)
    jobs: dict[str, Job] = {
        "sgemm": partial(np.matmul, x[0], x[1].T, out=np.empty_like(x[0])),
        "one core": ours,
    }
    work = {}
    if unit == "hopper-wgmma" and fmt in SIMULATED:
        jobs["AVX2"] = partial(with_isa, "avx2", ours)
        jobs["all cores"] = partial(ours, threads=None)
        jobs["its bound"] = partial(narrowfp.matmul_bound, a, b, unit, threads=1)
        jobs["MMA-Sim"], work["MMA-Sim"] = simulated(fmt, x)
    times = interleaved(jobs, rounds=3)
    rates = {name: work.get(name, len(x[0]) ** 3) / time / 1e9 for name, time in times.items()}
    sgemm = rates.pop("sgemm")
    return [
        [unit, fmt, name, f"{rate:.3g}", f"{sgemm:.3g}", f"1/{sgemm / rate:.1f}"]
        for name, rate in rates.items()
    ]


def speed_table(size: int) -> str:
    x = normal(2, size, size)
    rows = [row for case in CASES for row in speed_rows(x, *case)]
    return table(["Unit", "Inputs", "Run", "G multiply-adds/s", "sgemm's", "Ratio"], rows)


def longest_useful_k(unit: str, fmt: str, accumulator: str, order: str) -> int:
    """Return the last power of two at which dropping 32 of K puts a tenth of D out of bounds."""
    for k in 2 ** np.arange(6, 20):
        x = normal(2, 32, k)
        a, b = (narrowfp.quantize(part, fmt) for part in x)
        bound = narrowfp.matmul_bound(a, b, unit, order=order, accumulator=accumulator)
        x[0, :, :32] = 0
        faulty = narrowfp.matmul(narrowfp.quantize(x[0], fmt), b, unit, accumulator=accumulator)
        if np.mean(np.abs(faulty - narrowfp.matmul(a, b)) > bound) < 0.1:
            break
    return int(k) // 2


def bound_table() -> str:
    rows = [
        [*case, *(str(longest_useful_k(*case, order)) for order in ("any", "ascending"))]
        for case in BOUNDED
    ]
    return table(["Unit", "Inputs", "Accumulator", "Any order", "Ascending"], rows)


def main() -> None:
    torch.set_num_threads(1)
    size = int(sys.argv[2]) if len(sys.argv) > 2 else 2048
    blas = np.show_config("dicts")["Build Dependencies"]["blas"]
    print(f"{processor()}; {blas['name']} {blas['version']}; M = N = K = {size}\n")
    print(speed_table(size))
    print("\nThe longest K at which a bound rejects a product with 32 of K dropped\n")
    print(bound_table())


if __name__ == "__main__":
    main()
