"""Converting a checkpoint shard by shard, on any number of machines."""

from __future__ import annotations

import contextlib
import ctypes
import itertools
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING

from . import _capi
from ._files import PathLike, c_open_options, globs, opened
from ._formats import FormatLike, find_format
from ._library import c_string, files
from ._options import Rounding, c_options, find_choice
from ._tasks import for_workers, run_all

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _c_list(texts: list[str]) -> ctypes.Array[ctypes.c_char_p]:
    return (ctypes.c_char_p * (len(texts) + 1))(*map(c_string, texts))


@dataclass(frozen=True)
class _Job:
    """All that a worker needs to make the same plan, beside the number of its part."""

    source: str
    destination: str
    reading: _capi.OpenOptions
    to: int
    to_layout: int
    convention: str | None
    only: list[str]
    skip: list[str]
    rounding: _capi.Options

    @contextlib.contextmanager
    def planned(self) -> Iterator[ctypes.c_void_p]:
        options = _capi.ConversionOptions(
            to=self.to,
            scale_layout=self.to_layout,
            convention=None if self.convention is None else c_string(self.convention),
            only=_c_list(self.only),
            skip=_c_list(self.skip),
            options=ctypes.pointer(self.rounding),
        )
        conversion = ctypes.c_void_p()
        with opened(self.source, self.reading) as file:
            files().conversion_plan(conversion, c_string(self.destination), file, options)
            try:
                yield conversion
            finally:
                files().conversion_close(conversion)

    def __call__(self, part: int) -> None:
        with self.planned() as conversion:
            files().conversion_write(conversion, part)


def convert_checkpoint(
    source: PathLike,
    destination: PathLike,
    to: FormatLike | None = None,
    *,
    executor: Executor | None = None,
    only: str | Sequence[str] = (),
    skip: str | Sequence[str] = (),
    convention: str | None = None,
    to_layout: str = "row-major",
    format: FormatLike | None = None,
    shape: Sequence[int] | None = None,
    scale_layout: str = "row-major",
    **rounding: Unpack[Rounding],
) -> list[str]:
    """Convert a file or a model's folder as `narrowfp convert` does, and return its notes.

    `executor` shares the shards among workers that see the same paths; the bytes do not depend on
    it. After a failure, the same call keeps the shards that are complete and writes the rest.
    """
    job = _Job(
        for_workers(source),
        for_workers(destination),
        c_open_options(format, shape, scale_layout),
        0 if to is None else find_format(to).format,
        find_choice("scale_layout", to_layout),
        convention,
        globs(only),
        globs(skip),
        c_options(rounding),
    )
    with job.planned() as conversion:
        parts = range(files().conversion_parts(conversion))
        if executor is None:
            for part in parts:
                files().conversion_write(conversion, part)
        else:
            run_all(executor, job, parts)
        files().conversion_finish(conversion)
        notes = (files().conversion_note(conversion, index) for index in itertools.count())
        return [os.fsdecode(note) for note in itertools.takewhile(bool, notes)]
