"""Conversion speed beside the fastest peer and the machine's memory limits.

Usage: run.py BUILD [FORMAT...]. It prints tables, and draws BUILD/bench/conversion.svg. On a
processor with AVX-512 it then runs again, in cache only, with every library held to AVX2.
"""

import ctypes
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from harness import interleaved, processor, table

sys.path.append(str(Path(__file__).resolve().parents[2] / "python/narrowfp"))
from _capi import Choice, Library
from chart import draw
from contenders import DTYPES, PEERS, aligned, hold_peers_to_avx2, with_narrowfp

IN_CACHE = (16, 4096)
STREAMING = (16384, 4096)
NARROW = ("e4m3", "e5m2", "e2m3", "e3m2", "e2m1", "mxfp8", "mxfp6_e2m3", "mxfp4", "nvfp4")
PAIRS = [("f32", name) for name in (*NARROW, "bf16", "f16")] + [
    ("bf16", name) for name in ("e4m3", "mxfp8", "mxfp4", "nvfp4")
]
# ggml breaks FP4 ties toward zero, and NVFP4's producers order their f32 operations differently.
SHARE_THAT_MAY_DIFFER = {"mxfp4": 1e-5, "nvfp4": 1e-2}

Jobs = dict[str, Callable[[], object]]
Rates = dict[str, float]  # Gelem/s


@dataclass
class Row:
    name: str
    peer: str  # The fastest in cache.
    cached: Rates
    streaming: Rates


def rates(jobs: Jobs, x: np.ndarray) -> Rates:
    rounds = 75 if x.shape == IN_CACHE else 15
    return {name: x.size / seconds / 1e9 for name, seconds in interleaved(jobs, rounds).items()}


def normal_values(shape: tuple[int, int], wide: str) -> np.ndarray:
    x = aligned(shape, DTYPES[wide])
    x[:] = np.random.default_rng(1).standard_normal(shape, np.float32)
    return x


def limit_jobs(build: Path, x: np.ndarray, direction: str) -> Jobs:
    """Loops that only read the wide array, for encoding, or only write one, for decoding."""
    loops = ctypes.CDLL(str(build / "bench/libmemory_limits.so"))
    memory = x if direction == "encode" else aligned(x.shape, x.dtype)
    span = (memory.ctypes.data_as(ctypes.c_void_p), ctypes.c_size_t(memory.nbytes))
    loop = loops.read_memory if direction == "encode" else loops.write_memory
    jobs: Jobs = {f"limit {n}": partial(loop, *span, ctypes.c_size_t(n)) for n in (0, 2048, 16384)}
    if direction == "decode":
        jobs["limit streamed"] = partial(loops.stream_memory, *span)
    return jobs


def best_limit(measured: Rates) -> float:
    return max(rate for name, rate in measured.items() if name.startswith("limit"))


def measure_in_cache(build: Path, library: Library, wide: str, narrow: str) -> dict[str, Row]:
    x = normal_values(IN_CACHE, wide)
    peers = {name: trip for name, make in PEERS.items() if (trip := make(x, wide, narrow))}
    ours = with_narrowfp(library, x, wide, narrow)
    expected = ours.values()
    for name, trip in peers.items():
        differing = np.mean(trip.values() != expected)
        if differing > SHARE_THAT_MAY_DIFFER.get(narrow, 0):
            sys.exit(f"{wide} to {narrow}: {name} differs in {differing:.3%} of the values")

    rows = {}
    stochastic = library.find_choice(Choice.ROUNDING, "stochastic")
    for direction, name in (("encode", f"{wide} to {narrow}"), ("decode", f"{narrow} to {wide}")):
        jobs = {name: getattr(trip, direction) for name, trip in (peers | {"ours": ours}).items()}
        if direction == "encode":
            jobs["stochastic"] = with_narrowfp(library, x, wide, narrow, rounding=stochastic).encode
        cached = rates(jobs | limit_jobs(build, x, direction), x)
        rows[direction] = Row(name, max(peers, key=cached.__getitem__), cached, {})
    return rows


def add_streaming(
    rows: dict[str, Row], build: Path, library: Library, wide: str, narrow: str
) -> None:
    x = normal_values(STREAMING, wide)
    trips = {
        "ours": with_narrowfp(library, x, wide, narrow),
        "two threads": with_narrowfp(library, x, wide, narrow, threads=2),
    }
    if narrow in ("bf16", "f16"):  # Only for these does a peer come near the memory's speed.
        trips |= {name: trip for name, make in PEERS.items() if (trip := make(x, wide, narrow))}
    for direction, row in rows.items():
        jobs = {name: getattr(trip, direction) for name, trip in trips.items()}
        row.streaming = rates(jobs | limit_jobs(build, x, direction), x)


def cached_cells(row: Row) -> dict[str, str]:
    cached, peer = row.cached, row.cached[row.peer]
    return {
        "In cache": row.name,
        "Gelem/s": f"{cached['ours']:.1f}",
        "Fastest peer": f"{row.peer} {peer:.2f}",
        "Ratio": f"{cached['ours'] / peer:.1f}x",
        "Of limit": f"{cached['ours'] / best_limit(cached):.0%}",
        "Stochastic, Gelem/s": f"{cached['stochastic']:.1f}" if "stochastic" in cached else "",
    }


def streaming_cells(row: Row) -> dict[str, str]:
    streaming = row.streaming
    peers = [rate for name, rate in streaming.items() if name in PEERS]
    return {
        "Streaming": row.name,
        "Gelem/s": f"{streaming['ours']:.1f}",
        "Of limit": f"{streaming['ours'] / best_limit(streaming):.0%}",
        "Ratio": f"{streaming['ours'] / max(peers):.1f}x" if peers else "",
        "Two threads, Gelem/s": f"{streaming['two threads']:.1f}",
    }


def print_table(rows: list[dict[str, str]]) -> None:
    print(table(list(rows[0]), [list(row.values()) for row in rows]), end="\n\n", flush=True)


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    library = Library(build / "lib/libnarrowfp.so")
    torch.set_num_threads(1)
    held_to_avx2 = os.environ.get("ATEN_CPU_CAPABILITY") == "avx2"
    if held_to_avx2:
        hold_peers_to_avx2()
    isa = library.instruction_set().decode()
    packages = ", ".join(f"{p} {version(p)}" for p in ("torch", "torchao", "ml_dtypes", "numkong"))
    print(f"{processor()}; {isa}; {packages}\n", flush=True)

    rows: list[Row] = []
    for wide, narrow in PAIRS:
        if narrow in sys.argv[2:] or not sys.argv[2:]:
            both_ways = measure_in_cache(build, library, wide, narrow)
            if not held_to_avx2:
                add_streaming(both_ways, build, library, wide, narrow)
            rows += both_ways.values()

    print_table([cached_cells(row) for row in rows])
    if held_to_avx2:
        return
    print_table([streaming_cells(row) for row in rows])
    bars = {row.name: (row.cached["ours"], row.cached[row.peer], row.peer) for row in rows}
    draw(build / "bench/conversion.svg", bars, processor())
    if isa == "avx512":
        limits = {"NARROWFP_ISA": "avx2", "ATEN_CPU_CAPABILITY": "avx2"}
        limits["TORCHINDUCTOR_CACHE_DIR"] = str(build / "bench/inductor-avx2")
        subprocess.run([sys.executable, *sys.argv], env=os.environ | limits, check=True)


if __name__ == "__main__":
    main()
