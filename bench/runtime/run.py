"""Times the CPU runtime: against a scalar loop, for each wait, against PoCL, and under GDB."""

import ctypes
import os
import re
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from harness import interleaved, processor, table

HERE = Path(__file__).resolve().parent
BUILD = Path(sys.argv[1]).resolve()
OUTPUT = BUILD / "bench/runtime"
WAITS = 64


def hipcc(*arguments: object) -> None:
    subprocess.run([BUILD / "bin/narrowfp-hipcc", *map(str, arguments)], check=True)


def pointer(array: np.ndarray) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def on_one_thread(job: Callable[[], object]) -> Callable[[], None]:
    def run() -> None:
        os.environ["NARROWFP_THREADS"] = "1"
        job()
        del os.environ["NARROWFP_THREADS"]

    return run


def elementwise(kernels: ctypes.CDLL) -> str:
    rows = []
    for place, count in (
        ("a small launch", 1 << 12),
        ("in cache", 1 << 16),
        ("in memory", 1 << 24),
    ):
        x, y = np.ones(count, np.float32), np.zeros(count, np.float32)
        launch = partial(kernels.run_saxpy, pointer(y), pointer(x), count)
        launch()
        assert (y == 0.5).all()
        scalar = partial(kernels.scalar_saxpy, pointer(y), pointer(x), count)
        seconds = interleaved({"loop": scalar, "one": on_one_thread(launch), "all": launch})
        times = [f"{time / count * 1e9:.2f}" for time in seconds.values()]
        rows.append([f"{count:,}, {place}", *times, f"{seconds['one'] / seconds['loop']:.2f}"])
    header = ["saxpy, ns an element", "Scalar loop", "Kernel", "On all cores", "Kernel / loop"]
    return table(header, rows)


def waits(kernels: ctypes.CDLL) -> str:
    out = np.empty(256, np.float32)
    jobs = {
        ("barrier", lanes): partial(kernels.run_barriers, lanes, WAITS) for lanes in (64, 256, 1024)
    }
    jobs["shuffle", 256] = partial(kernels.run_shuffles, pointer(out), WAITS)
    seconds = interleaved({str(key): job for key, job in jobs.items()})
    rows = [
        [wait, str(lanes), f"{time / lanes / WAITS * 1e9:.1f}"]
        for (wait, lanes), time in zip(jobs, seconds.values(), strict=True)
    ]
    return table(["Wait", "Lanes in the workgroup", "ns a lane"], rows)


def beside_pocl(kernels: ctypes.CDLL) -> str:
    opencl = ctypes.CDLL(str(OUTPUT / "libbench_opencl.so"))
    opencl.opencl_prepare.restype = ctypes.c_void_p
    source, pair = (HERE / "kernels.cl").read_bytes(), ctypes.c_size_t * 2
    cases = [
        ("Tree sums of 2^20 values, 256 to a workgroup", "reduce", (1 << 20, 1), (256, 1)),
        ("Tiled product, 256 x 256 x 256", "square", (256, 256), (16, 16)),
    ]
    rows = []
    for title, name, lanes, group in cases:
        values = np.random.default_rng(0).integers(-8, 8, lanes).astype(np.float32)
        expected = values @ values if name == "square" else values.reshape(-1, 256).sum(axis=1)
        ours, theirs = np.zeros_like(values), np.zeros_like(values)
        arrays = pointer(theirs), pointer(values)
        job = opencl.opencl_prepare(source, name.encode(), *arrays, pair(*lanes), pair(*group))
        if not job:
            sys.exit("OpenCL has no processor device; install pocl-opencl-icd")
        launch = partial(kernels[f"run_{name}"], pointer(ours), pointer(values), lanes[0])
        pocl = partial(opencl.opencl_run, ctypes.c_void_p(job))
        seconds = interleaved({"ours": launch, "pocl": pocl}, rounds=9)
        for result in (ours, theirs):
            assert (result.ravel()[: expected.size] == expected.ravel()).all()
        times = [f"{time * 1e3:.1f}" for time in seconds.values()]
        rows.append([title, *times, f"{seconds['ours'] / seconds['pocl']:.1f}"])
    return table(["On all cores, ms", "narrowfp", "PoCL", "narrowfp / PoCL"], rows)


def last_lane_under_gdb() -> str:
    hipcc("-g", "-O0", HERE / "million.hip", "-o", OUTPUT / "million")
    commands = [
        "narrowfp break fill --group 4095 --thread 255",
        "python import time; start = time.perf_counter()",
        "run",
        "python print('seconds', time.perf_counter() - start)",
    ]
    script = [part for command in commands for part in ("-ex", command)]
    gdb = [BUILD / "bin/narrowfp-gdb", "-nx", "-batch", *script, OUTPUT / "million"]
    output = subprocess.run(gdb, capture_output=True, text=True, check=True).stdout
    found = re.search(r"\(4095,0,0\)\[255,0,0\].*seconds (\S+)", output, re.S)
    assert found, output
    return f"From `run` to a breakpoint in the last of 2^20 lanes: {float(found[1]):.2f} s"


def main() -> None:
    library = OUTPUT / "libkernels.so"
    # As in a program, kernels may be inlined.
    shared = ["-shared", "-fPIC", "-fno-semantic-interposition"]
    hipcc("-O2", "-fno-tree-vectorize", *shared, HERE / "kernels.hip", "-o", library)
    kernels = ctypes.CDLL(str(library))
    print(f"## The CPU runtime ({processor()})")
    for section in (elementwise, waits, beside_pocl):
        print(f"\n{section(kernels)}", flush=True)
    print(f"\n{last_lane_under_gdb()}\n")


main()
