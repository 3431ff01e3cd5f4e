"""The GPU back end beside a device copy, eager PyTorch, torch.compile and torchao.

Times are medians of CUDA events around repeated calls: of the C function, and of the Python one,
which also allocates its result. GB/s counts the fewest bytes that a job must move.
`make bench-gpu` runs it; with the argument `alone` it leaves the peers out.
"""

import ctypes
import statistics
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import narrowfp
import peers
import torch
from harness import table
from narrowfp import _compare, _cuda, _library, _options, _tensor

SIDE = 16384
PRODUCT_SIDE = 4096
ROUNDS = 7
SAMPLE_MS = 5

Job = Callable[[], Any]


@dataclass
class Row:
    name: str
    moved_bytes: int
    in_c: Job
    in_python: Job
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


def converting(target: Any, source: Any, **rounding: Any) -> Job:
    tensors = map(_tensor.c_tensor_anywhere, (target, source))
    return partial(_cuda.library().cuda_convert, *tensors, _options.c_options(rounding), None)


def comparing(actual: torch.Tensor, expected: torch.Tensor, **tolerance: Any) -> Job:
    tensors = [_tensor.c_tensor_anywhere(each) for each in (actual, expected)]
    options, result = _compare.c_compare_options(tolerance), ctypes.c_void_p()

    def job() -> None:
        _cuda.library().cuda_compare(result, *tensors, options, None)
        _library.core.comparison_free(result)

    return job


def cast_rows(x: torch.Tensor, fmt: str, dtype: torch.dtype) -> list[Row]:
    codes = x.to(dtype)
    moved = x.nbytes + codes.nbytes
    encode = converting(codes, x), lambda: narrowfp.encode(x, fmt)
    decode = converting(torch.empty_like(x), codes), lambda: narrowfp.decode(codes, dtype="bf16")
    return [
        Row(f"bf16 to {fmt}", moved, *encode, peers.cast(x, dtype)),
        Row(f"{fmt} to bf16", moved, *decode, peers.cast(codes, x.dtype)),
    ]


def block_rows(x: torch.Tensor, fmt: str, swizzled: bool = False, **rounding: Any) -> list[Row]:
    layout, note = ("nvidia", ", swizzled") if swizzled else ("row-major", "")
    quantize = partial(narrowfp.quantize, x, fmt, scale_layout=layout, **rounding)
    made = quantize()
    moved = x.nbytes + made.data.nbytes + made.scales.nbytes
    forward = converting(made, x, **rounding), quantize
    back = converting(torch.empty_like(x), made), lambda: made.dequantize("bf16")
    return [
        Row(f"bf16 to {fmt}{note}", moved, *forward, {} if swizzled else peers.quantize(x, made)),
        Row(f"{fmt} to bf16{note}", moved, *back, {} if swizzled else peers.dequantize(made)),
    ]


def compare_row(name: str, actual: torch.Tensor, x: torch.Tensor, **tolerance: Any) -> Row:
    in_python = partial(narrowfp.compare, actual, x, **tolerance)
    assert in_python()
    rivals = peers.allclose(actual, x, **tolerance) if tolerance else peers.equal(actual, x)
    return Row(name, 2 * x.nbytes, comparing(actual, x, **tolerance), in_python, rivals)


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
        *block_rows(x, "mxfp8", swizzled=True),
        *block_rows(x, "nvfp4", swizzled=True, **known),
        *block_rows(x, "fp8_block"),
        compare_row("compare, equal", x.clone(), x),
        compare_row("compare, within rtol", x * (1 + 2**-7), x, rtol=0.02, atol=1e-5),
    ]
    lines, limits = [], []
    for row in rows:
        rivals = row.rivals if with_peers else {}
        times = interleaved(
            {"copy": lambda: copy.copy_(x), "C": row.in_c, "Python": row.in_python, **rivals}
        )
        ours, in_python = times.pop("C"), times.pop("Python")
        speed = row.moved_bytes / ours / 1e6
        limits.append(2 * x.nbytes / times.pop("copy") / 1e6)
        best = min(times, key=times.__getitem__, default="")
        figures = [f"{ours:.3f}", f"{speed:,.0f}", f"{speed / limits[-1]:.0%}", f"{in_python:.3f}"]
        lines.append([row.name, *figures, best, f"{times[best]:.3f}" if best else ""])
    header = [f"{SIDE} x {SIDE}", "C ms", "GB/s", "of copy", "Python ms", "Fastest peer", "ms"]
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
