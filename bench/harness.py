"""What the benchmarks share: interleaved timing, and tables that go into the docs as they are."""

import os
import platform
import re
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

SHORTEST_SAMPLE = 0.002  # seconds; far above the clock's own cost


def seconds_per_call(job: Callable[[], object], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        job()
    return (time.perf_counter() - start) / calls


def interleaved(jobs: Mapping[str, Callable[[], object]], rounds: int = 15) -> dict[str, float]:
    """Return each job's median seconds for one call.

    The jobs take turns, so that a change in the machine's speed falls on all of them alike.
    """
    calls = {}
    for name, job in jobs.items():
        job()  # The first call may compile, or touch new pages.
        calls[name] = 1 + int(SHORTEST_SAMPLE / seconds_per_call(job, 1))
    samples: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            samples[name].append(seconds_per_call(job, calls[name]))
    return {name: statistics.median(times) for name, times in samples.items()}


def processor() -> str:
    """Name the machine that the figures come from."""
    facts = dict(re.findall(r"^(.*?)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    name = platform.machine()
    if "cpu family" in facts:  # A virtual machine's name for it can hide the generation.
        name = f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']})"
    return f"{name}, {len(os.sched_getaffinity(0))} cores"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Lay out a Markdown table whose columns line up on a terminal too."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)
