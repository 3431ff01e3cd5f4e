"""The GPU back end beside a device copy, eager PyTorch, torch.compile and torchao.

Times are medians of CUDA events around the Python calls. GB/s counts the fewest bytes that a job
must move. `make bench-gpu` runs it; with the argument `alone` it leaves the peers out.
"""

import statistics
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import narrowfp
import peers
import torch
from harness import table

SIDE = 16384
PRODUCT_SIDE = 4096
ROUNDS = 7
SAMPLE_MS = 5

Job = Callable[[], Any]


@dataclass
class Row:
    name: str
    moved_bytes: int
    ours: Job
    rivals: Mapping[str, Job] = field(default_factory=dict)


def milliseconds(job: Job, calls: int) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    job()  # The GPU is busy with this while the first timed call is being made.
    start.record()
    for _ in range(calls):
        job()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / calls


def interleaved(jobs: Mapping[str, Job]) -> dict[str, float]:
    calls = {name: 1 + int(SAMPLE_MS / milliseconds(job, 1)) for name, job in jobs.items()}
    rounds = [
        {name: milliseconds(job, calls[name]) for name, job in jobs.items()} for _ in range(ROUNDS)
    ]
    return {name: statistics.median(times[name] for times in rounds) for name in jobs}


def cast_rows(x: torch.Tensor, fmt: str, dtype: torch.dtype) -> list[Row]:
    codes = x.to(dtype)
    moved = x.nbytes + codes.nbytes
    return [
        Row(f"bf16 to {fmt}", moved, lambda: narrowfp.encode(x, fmt), peers.cast(x, dtype)),
        Row(
            f"{fmt} to bf16",
            moved,
            lambda: narrowfp.decode(codes, dtype="bf16"),
            peers.cast(codes, x.dtype),
        ),
    ]


def block_rows(x: torch.Tensor, fmt: str, note: str = "", **keywords: Any) -> list[Row]:
    made = narrowfp.quantize(x, fmt, **keywords)
    moved = x.nbytes + made.data.nbytes + made.scales.nbytes
    forward, back = ({}, {}) if note else (peers.quantize(x, made), peers.dequantize(made))
    return [
        Row(f"bf16 to {fmt}{note}", moved, lambda: narrowfp.quantize(x, fmt, **keywords), forward),
        Row(f"{fmt} to bf16{note}", moved, lambda: made.dequantize("bf16"), back),
    ]


def compare_rows(x: torch.Tensor) -> list[Row]:
    same, near, moved = x.clone(), x * (1 + 2**-7), 2 * x.nbytes
    tolerance = {"rtol": 0.02, "atol": 1e-5}
    assert narrowfp.compare(near, x, **tolerance)
    return [
        Row("compare, equal", moved, lambda: narrowfp.compare(same, x), peers.equal(same, x)),
        Row(
            "compare, within rtol",
            moved,
            lambda: narrowfp.compare(near, x, **tolerance),
            peers.allclose(near, x, **tolerance),
        ),
    ]


def memory_table(with_peers: bool) -> str:
    x = torch.randn(SIDE, SIDE, device="cuda", dtype=torch.bfloat16)
    copy = torch.empty_like(x)
    known = {"global_scale": x.abs().max().item() / (6 * 448)}
    rows = [
        *cast_rows(x, "e4m3", torch.float8_e4m3fn),
        *cast_rows(x, "e5m2", torch.float8_e5m2),
        *block_rows(x, "mxfp8"),
        *block_rows(x, "mxfp6_e2m3"),
        *block_rows(x, "mxfp4"),
        *block_rows(x, "nvfp4", **known),
        *block_rows(x, "mxfp8", ", swizzled", scale_layout="nvidia"),
        *block_rows(x, "nvfp4", ", swizzled", scale_layout="nvidia", **known),
        *block_rows(x, "fp8_block"),
        *compare_rows(x),
    ]
    lines, limits = [], []
    for row in rows:
        rivals = row.rivals if with_peers else {}
        times = interleaved({"copy": lambda: copy.copy_(x), "ours": row.ours, **rivals})
        ours = times.pop("ours")
        speed = row.moved_bytes / ours / 1e6
        limits.append(2 * x.nbytes / times.pop("copy") / 1e6)
        best = min(times, key=times.__getitem__, default="")
        lines.append(
            [row.name, f"{ours:.3f}", f"{speed:,.0f}", f"{speed / limits[-1]:.0%}"]
            + ([best, f"{times[best]:.3f}", f"{times[best] / ours:.2f}"] if best else [""] * 3)
        )
    header = [f"{SIDE} x {SIDE}", "ms", "GB/s", "of copy", "Fastest peer", "ms", "Speed-up"]
    return f"A device copy moves {statistics.median(limits):,.0f} GB/s.\n\n{table(header, lines)}"


def product_table() -> str:
    lines = []
    for unit, fmt, side in [
        ("hopper-wgmma", "e4m3", PRODUCT_SIDE),
        ("hopper-wgmma", "bf16", PRODUCT_SIDE),
        ("blackwell", "mxfp8", PRODUCT_SIDE),
        ("cdna3", "bf16", PRODUCT_SIDE // 4),
        ("exact", "bf16", PRODUCT_SIDE // 4),
    ]:
        a, b = (narrowfp.quantize(x, fmt) for x in torch.randn(2, side, side, device="cuda"))
        time = interleaved({unit: lambda a=a, b=b, unit=unit: narrowfp.matmul(a, b, unit)})[unit]
        lines.append([unit, fmt, f"{side}^3", f"{time:.1f}", f"{side**3 / time / 1e9:.2f}"])
    return table(["Unit", "Inputs", "Size", "ms", "10^12 multiply-adds/s"], lines)


if __name__ == "__main__":
    if not torch.cuda.is_available():
        sys.exit("this benchmark needs an NVIDIA GPU")
    print(f"{torch.cuda.get_device_name()}; {peers.versions()}\n", flush=True)
    print(memory_table(with_peers=sys.argv[1:] != ["alone"]), end="\n\n", flush=True)
    print(product_table())
