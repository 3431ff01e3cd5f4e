"""Convert a 10 GiB checkpoint beside copying it, and open a file of 100,000 tensors.

Usage: run.py BUILD [ROUNDS]. It needs 21 GiB in BUILD, and deletes its files afterwards.
"""

import json
import math
import os
import random
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness import interleaved, processor, table

GIB = 1 << 30
COLUMNS = 8192
# 4.5 GiB in one tensor, and 5.5 GiB in 44 more.
LARGE = {"experts.weight": [36, 8192, COLUMNS]} | {
    f"{i}.weight": [8192, COLUMNS] for i in range(44)
}
MANY = {f"model.layers.{i // 1000}.experts.{i % 1000}.up.weight": [2, 32] for i in range(100_000)}
TARGETS = ["mxfp4", "nvfp4", "fp8_block", "e4m3", "f16"]


def write_checkpoint(path: Path, shapes: Mapping[str, Sequence[int]]) -> None:
    """Write bf16 tensors of normally distributed weights."""
    header, size = {}, 0
    for name, shape in shapes.items():
        end = size + 2 * math.prod(shape)
        header[name] = {"dtype": "BF16", "shape": shape, "data_offsets": [size, end]}
        size = end
    text = json.dumps(header).encode()
    normal = random.Random(0).gauss
    weights = b"".join(struct.pack("<f", normal(0, 0.02))[2:] for _ in range(1 << 16)) * 8
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        for start in range(0, size, len(weights)):
            file.write(weights[: size - start])
        file.flush()
        os.fsync(file.fileno())


def measure(command: Sequence[object]) -> tuple[float, int]:
    """Return a command's seconds and peak resident bytes, which are at least this script's."""
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command))) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss << 10


def convert_large(narrowfp: Path, folder: Path, rounds: int) -> None:
    source, out = folder / "large.safetensors", folder / "out.safetensors"
    write_checkpoint(source, LARGE)
    commands = {"cp": ["cp", "--reflink=never", source, out]}
    commands |= {f"to {to}": [narrowfp, "convert", source, out, "--to", to] for to in TARGETS}
    samples: dict[str, list[tuple[float, int]]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            samples[name].append(measure(command))
            if name == "to mxfp4" and len(samples[name]) == 1:
                last = [f"{path}:experts.weight" for path in (out, source)]
                subprocess.run([narrowfp, "compare", *last], check=True, stdout=subprocess.DEVNULL)
            out.unlink()

    seconds = {name: statistics.median(run[0] for run in runs) for name, runs in samples.items()}
    rows = [
        [
            name,
            f"{took:.1f}",
            f"{took / seconds['cp']:.2f}",
            f"{max(r[1] for r in samples[name]) >> 20}",
        ]
        for name, took in seconds.items()
    ]
    print(f"\n{source.stat().st_size / GIB:.0f} GiB of bf16, the largest tensor 4.5 GiB\n")
    print(table(["Job", "Seconds", "Times cp's", "Peak MiB, at most"], rows))
    source.unlink()


def open_many(narrowfp: Path, folder: Path) -> None:
    from safetensors import safe_open

    plain, narrow = folder / "many.safetensors", folder / "many-mxfp4.safetensors"
    write_checkpoint(plain, MANY)
    measure([narrowfp, "convert", plain, narrow, "--to", "mxfp4"])

    def show_one(path: Path) -> None:
        command = [narrowfp, "show", f"{path}:{next(iter(MANY))}"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    jobs = {
        "narrowfp show, bf16": lambda: show_one(plain),
        "safetensors.safe_open, bf16": lambda: safe_open(plain, "numpy").keys(),
        "narrowfp show, mxfp4": lambda: show_one(narrow),
        "safetensors.safe_open, mxfp4": lambda: safe_open(narrow, "numpy").keys(),
    }
    rows = [[name, f"{took:.2f}"] for name, took in interleaved(jobs, rounds=3).items()]
    print(f"\nOpening {len(MANY):,} tensors\n")
    print(table(["Job", "Seconds"], rows))


def main(build: str, rounds: str = "3") -> None:
    narrowfp = Path(build) / "bin/narrowfp"
    print(processor())
    with tempfile.TemporaryDirectory(dir=build) as folder:
        convert_large(narrowfp, Path(folder), int(rounds))
        open_many(narrowfp, Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
