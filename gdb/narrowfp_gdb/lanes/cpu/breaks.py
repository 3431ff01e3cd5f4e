"""Breakpoints for one position.

Each is an ordinary breakpoint whose condition names the position. What makes it fast is that it is
switched off while the runtime says that other lanes are running.
"""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

import gdb

from ..model import Dim3, Lane
from .runtime import Runtime

MOST_BREAKPOINTS = 32


@dataclass
class Gated:
    breakpoint: gdb.Breakpoint
    group: Dim3 | None
    thread: Dim3 | None
    is_shut: bool = False  # by us, and not by the user
    is_unmet: bool = True  # No lane of this run has been at the position.


class AtPosition(gdb.Function):
    """Return whether the running lane is in this workgroup and thread.
    Usage: $_lane_is_at("X,Y,Z", "X,Y,Z"), where "any" matches every position."""

    def __init__(self, running: Callable[[], Lane | None]) -> None:
        super().__init__("_lane_is_at")
        self.running = running

    def invoke(self, *positions: gdb.Value) -> bool:
        if len(positions) != 2:
            raise gdb.GdbError('Usage: $_lane_is_at("X,Y,Z", "X,Y,Z")')
        if (lane := self.running()) is None:
            return False
        actual = lane.group, lane.thread
        return all(
            wanted.string() in ("any", str(position))
            for wanted, position in zip(positions, actual, strict=True)
        )


class PositionBreakpoints:
    def __init__(self, running: Callable[[], Lane | None]) -> None:
        self.gated: list[Gated] = []
        AtPosition(running)

    def add(self, location: str, group: Dim3 | None, thread: Dim3 | None, condition: str) -> None:
        self.forget_deleted()
        if len(self.gated) == MOST_BREAKPOINTS:
            raise gdb.GdbError(f"There can be at most {MOST_BREAKPOINTS} of these; delete one.")
        test = f'$_lane_is_at("{group or "any"}", "{thread or "any"}")'
        # After a &&, GDB takes every function's result for an int, which cannot be indexed.
        test += condition and f" ? ({condition}) : 0"
        before = set(gdb.breakpoints())
        try:
            gdb.execute(f"break {location} if {test}")
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None
        self.gated += [Gated(new, group, thread) for new in set(gdb.breakpoints()) - before]

    def forget_deleted(self) -> None:
        self.gated = [entry for entry in self.gated if entry.breakpoint.is_valid()]

    def arm(self, runtime: Runtime) -> None:
        self.forget_deleted()
        runtime.watch([(entry.group, entry.thread) for entry in self.gated])

    def gate(self, runtime: Runtime) -> None:
        """Leave on only the breakpoints that the running lane could stop at."""
        matching = runtime.get("debug.matching")
        for index, entry in enumerate(self.gated):
            matches = bool(matching >> index & 1)
            entry.is_unmet &= not matches
            self.set_shut(entry, is_shut=not matches)

    def end_run(self, *, is_complete: bool) -> None:
        """Tell of positions that were never met, which would else look like lines never reached."""
        self.forget_deleted()
        for entry in self.gated:
            if is_complete and entry.is_unmet and entry.breakpoint.enabled:
                group = f" in workgroup ({entry.group})" if entry.group else ""
                thread = f" as thread [{entry.thread}]" if entry.thread else ""
                number = entry.breakpoint.number
                print(f"warning: While breakpoint {number} was set, no lane ran{group}{thread}.")
            entry.is_unmet = True

    def open_all(self) -> None:
        """At a stop, show them as the user left them."""
        for entry in self.gated:
            # It takes effect, even if GDB then fails to set watchpoints in a process that is gone.
            with contextlib.suppress(gdb.error):
                self.set_shut(entry, is_shut=False)

    @staticmethod
    def set_shut(entry: Gated, *, is_shut: bool) -> None:
        if entry.is_shut == is_shut or not entry.breakpoint.is_valid():
            return
        if entry.is_shut or entry.breakpoint.enabled:
            entry.is_shut = is_shut
            entry.breakpoint.enabled = not is_shut
