"""Sharing independent pieces of work among an executor's workers."""

import os
import uuid
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future, as_completed
from pathlib import Path
from typing import TypeVar

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def for_workers(path: str | os.PathLike[str]) -> str:
    """Return a path that means the same in a process with another working folder."""
    return os.path.join(Path.cwd(), path)  # noqa: PTH118 (Path would tidy a tensor's name)


def _run(work: Callable[[Piece], Result], piece: Piece, _unique: str) -> Result:
    return work(piece)


def run_all(
    executor: Executor | None, work: Callable[[Piece], Result], pieces: Iterable[Piece]
) -> list[Result]:
    """Return `work(piece)` for each piece, in order. The first failure cancels the rest."""
    if executor is None:
        return [work(piece) for piece in pieces]
    if not isinstance(executor, Executor):
        hint = "; pass its get_executor()" if hasattr(executor, "get_executor") else ""
        raise TypeError(f"{type(executor).__name__} is no concurrent.futures.Executor{hint}")
    # Dask would answer a repeated call from memory, though the files may have changed.
    unique = uuid.uuid4().hex
    futures: list[Future[Result]] = []
    try:
        futures.extend(executor.submit(_run, work, piece, unique) for piece in pieces)
        for future in as_completed(futures):
            future.result()
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()
