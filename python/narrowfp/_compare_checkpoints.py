"""Comparing two checkpoints where they lie, on any number of machines."""

from __future__ import annotations

import ctypes
import math
import os
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _capi
from ._compare import Comparison, Tolerance, c_compare_options, take_comparison
from ._files import PathLike, c_open_options, globs, opened
from ._formats import FormatLike
from ._library import Error, c_string, core, files, free
from ._tasks import for_workers, run_all

if TYPE_CHECKING:
    from typing_extensions import Unpack

#: A task opens both checkpoints, so it should have far more than their headers to read.
TASK_BYTES = 1 << 30
MOST_LISTED = 20

#: A tensor's name in ACTUAL, and in EXPECTED.
Names = tuple[str, str]


@dataclass(frozen=True)
class CheckpointComparison:
    """A verdict: true if every tensor matches. Its `str` is a summary."""

    #: By name, the worst first.
    tensors: dict[str, Comparison] = field(repr=False)
    #: Why each other tensor has no comparison: it is on one side only, or cannot be read.
    problems: dict[str, str]

    @property
    def match(self) -> bool:
        return not self.problems and all(self.tensors.values())

    def __bool__(self) -> bool:
        return self.match

    def __str__(self) -> str:
        total = len(self.tensors) + len(self.problems)
        failed = {name: result for name, result in self.tensors.items() if not result}
        lines = [f"{name!r}: {problem!r}" for name, problem in self.problems.items()]
        for name, result in failed.items():
            causes = ", ".join(cause.id for cause in result.causes) or "no known cause"
            lines.append(f"{name!r}: {result.mismatches} of {result.elements} differ; {causes}")
        if not lines:
            loose = sum(result.zeros_would_pass for result in self.tensors.values())
            warning = f", but all zeros would pass in {loose}" if loose else ""
            return f"match in all {total} tensors{warning}"
        heading = f"MISMATCH in {len(lines)} of {total} tensors"
        if len(lines) > MOST_LISTED:
            lines[MOST_LISTED:] = ["..."]
        if worst := next(iter(failed.items()), None):
            lines += ["", f"The worst is {worst[0]!r}:", str(worst[1])]
        return "\n".join([heading, *lines])


def _merit(item: tuple[str, Comparison]) -> tuple[Any, ...]:
    name, result = item
    share = result.mismatches / max(result.elements, 1)
    return (result.match, -share, -math.inf if math.isnan(result.sqnr) else result.sqnr, name)


def _operand(file: ctypes.c_void_p, name: str) -> _capi.Operand:
    entry = files().file_find(file, c_string(name))
    if not entry:
        raise Error(f"there is no tensor {name!r} in one of the files")
    operand = _capi.Operand()
    files().entry_operand(operand, entry)
    return operand


@dataclass(frozen=True)
class _Job:
    """All that a worker needs, beside the names of its tensors."""

    actual: str
    expected: str
    bound: str | None
    reading: _capi.OpenOptions
    tolerance: Tolerance

    def open(self, stack: ExitStack) -> list[ctypes.c_void_p]:
        sides = [opened(self.actual, self.reading), opened(self.expected, self.reading)]
        bounds = [opened(self.bound)] if self.bound else []
        return [stack.enter_context(file) for file in sides + bounds]

    def __call__(self, task: list[Names]) -> dict[str, Comparison | str]:
        with ExitStack() as stack:
            sides = self.open(stack)
            return {names[0]: self.compare(sides, names) for names in task}

    def compare(self, sides: list[ctypes.c_void_p], names: Names) -> Comparison | str:
        result = ctypes.c_void_p()
        try:
            actual, expected = map(_operand, sides, names)
            bound = _operand(sides[2], names[0]) if self.bound else None
            options = c_compare_options(self.tolerance)
            core.compare_operands(result, actual, expected, bound, options)
        except (OSError, MemoryError):
            raise  # These are the machine's faults, not the tensor's.
        except Error as error:
            return str(error)
        return take_comparison(result)


def _plan(job: _Job, only: list[str], skip: list[str]) -> tuple[list[list[Names]], dict[str, str]]:
    """Return the tasks, each within one shard of ACTUAL, and the tensors that have no partner."""
    shards: dict[bytes, list[tuple[Names, int]]] = {}
    problems = {}
    # A path that opens, yet does not exist, ends in a tensor's name: the others are not missing.
    whole_actual, whole_expected = Path(job.actual).exists(), Path(job.expected).exists()
    with ExitStack() as stack:
        pairs, count = ctypes.POINTER(_capi.EntryPair)(), ctypes.c_size_t()
        files().pair_entries(pairs, count, *job.open(stack)[:2])
        stack.callback(free, pairs)
        for pair in pairs[: count.value]:
            entry = (pair.actual or pair.expected).contents
            name = os.fsdecode(entry.name)
            wanted = not only or any(fnmatchcase(name, glob) for glob in only)
            if not wanted or any(fnmatchcase(name, glob) for glob in skip):
                continue
            if pair.actual and pair.expected:
                names = (name, os.fsdecode(pair.expected.contents.name))
                shards.setdefault(entry.path, []).append((names, entry.stored_bytes))
            elif whole_expected if pair.actual else whole_actual:
                problems[name] = "only in ACTUAL" if pair.actual else "only in EXPECTED"

    tasks: dict[tuple[bytes, int], list[Names]] = {}
    for path, tensors in shards.items():
        offset = 0
        for names, size in tensors:
            tasks.setdefault((path, offset // TASK_BYTES), []).append(names)
            offset += size
    return list(tasks.values()), problems


def compare_checkpoints(
    actual: PathLike,
    expected: PathLike,
    *,
    executor: Executor | None = None,
    only: str | Sequence[str] = (),
    skip: str | Sequence[str] = (),
    bound: PathLike | None = None,
    format: FormatLike | None = None,
    shape: Sequence[int] | None = None,
    scale_layout: str = "row-major",
    **tolerance: Unpack[Tolerance],
) -> CheckpointComparison:
    """Compare two files or model folders tensor by tensor, as `compare` does, in bounded memory.

    `executor` shares the work among workers that see the same paths. `only` and `skip` choose
    tensors by glob. `bound` is a file with the errors allowed, under the same names.
    """
    c_compare_options(tolerance)  # A mistake is better reported here than by each worker.
    bounds = None if bound is None else for_workers(bound)
    reading = c_open_options(format, shape, scale_layout)
    job = _Job(for_workers(actual), for_workers(expected), bounds, reading, tolerance)
    tasks, problems = _plan(job, globs(only), globs(skip))
    if not tasks and not problems:
        raise ValueError(f"there is no tensor to compare in {actual} and {expected}")

    outcomes = [item for part in run_all(executor, job, tasks) for item in part.items()]
    problems |= {name: outcome for name, outcome in outcomes if isinstance(outcome, str)}
    compared = [(name, outcome) for name, outcome in outcomes if isinstance(outcome, Comparison)]
    return CheckpointComparison(dict(sorted(compared, key=_merit)), problems)
