"""Keeps the lane commands and variables on cuda-gdb's focus."""

import contextlib
import re
from collections.abc import Callable, Iterator

import gdb

from ...gpu import cuda, focus
from .. import variables
from ..model import Dim3, Dispatch, Lane, State
from . import warps

FOLLOW = "$_follow_focus()"
LANE_VARIABLE = re.compile(rf"\$({'|'.join(variables.values_for(None))})\b")
COORDINATES = ("device", "sm", "warp", "lane", "kernel", "grid", "cluster", "block", "thread")


class FollowFocus(gdb.Function):
    """Set $_lane and its kin from cuda-gdb's focus, and return 1.
    narrowfp puts it in front of a breakpoint's condition that names one of them."""

    def __init__(self, refresh: Callable[[], None]) -> None:
        super().__init__("_follow_focus")
        self.refresh = refresh

    def invoke(self, *_arguments: gdb.Value) -> int:
        self.refresh()
        return 1


class PositionBreakpoint(gdb.Breakpoint):
    """Looks through the stopped warps itself. For a condition, cuda-gdb focuses on each lane."""

    def __init__(self, location: str, group: Dim3 | None, thread: Dim3 | None, test: str) -> None:
        super().__init__(location)
        self.positions = group, thread
        self.test = test

    def stop(self) -> bool:
        if (before := focus()) is None:
            return False
        for lane in warps.lanes_at_breakpoint(*self.positions):
            cuda.set_focus_physical(lane.physical())
            if self.passes():
                return True
        cuda.set_focus_physical(before)
        return False

    def passes(self) -> bool:
        try:
            return not self.test or bool(gdb.parse_and_eval(f"{FOLLOW}, {self.test}"))
        except gdb.error as error:
            print(f"Error in testing the condition of breakpoint {self.number}:\n{error}")
            return True


class CudaTarget:
    def __init__(self, is_in_use: Callable[[], bool]) -> None:
        self.is_in_use = is_in_use
        self.has_hooks = False
        FollowFocus(self.refresh)
        gdb.events.stop.connect(lambda _: self.refresh())
        gdb.events.before_prompt.connect(lambda *_: self.refresh())
        gdb.events.breakpoint_created.connect(self.on_breakpoint)
        gdb.events.breakpoint_modified.connect(self.on_breakpoint)
        for coordinate in COORDINATES:
            self.refresh_after("cuda ", coordinate)
        self.refresh_after("target ", "cudacore")

    # What the commands use

    def dispatches(self) -> list[Dispatch]:
        raise gdb.GdbError("On an NVIDIA GPU, `info cuda kernels` lists them.")

    def selected(self) -> Lane | None:
        return warps.focused_lane()

    def state(self, lane: Lane) -> State:
        if not lane.is_used:
            return State.UNUSED
        return State.FINISHED if warps.hardware_lane(lane) is None else State.ACTIVE

    def select(self, lane: Lane) -> None:
        if (found := warps.hardware_lane(lane)) is None:
            state = "has finished" if lane.is_used else "is unused"
            raise gdb.GdbError(f"Lane {lane.number} {state}, so cuda-gdb cannot focus on it.")
        cuda.set_focus_physical(found.physical())
        self.refresh()

    @contextlib.contextmanager
    def keeping_selection(self) -> Iterator[None]:
        before, level = focus(), gdb.selected_frame().level()
        try:
            yield
        finally:
            # A command in between may have run the lane to its end.
            with contextlib.suppress(RuntimeError):
                cuda.set_focus_physical(before)
                gdb.execute(f"select-frame {level}")
            self.refresh()

    def break_at(
        self, location: str, group: Dim3 | None, thread: Dim3 | None, condition: str
    ) -> None:
        PositionBreakpoint(location, group, thread, condition)

    # The convenience variables

    def refresh(self) -> None:
        if not self.is_in_use():
            return
        lane = self.selected()
        variables.describe(lane)
        if lane and not self.has_hooks:
            self.has_hooks = True
            self.refresh_after("", "thread")

    @staticmethod
    def refresh_after(prefix: str, command: str) -> None:
        """A change of focus has no event. The user's own hook, if any, stays."""
        hook = f"{prefix}hookpost-{command}"
        if hook not in gdb.execute(f"complete {hook}", to_string=True).splitlines():
            gdb.execute(f"define {hook}\nif {FOLLOW}\nend\nend")

    def on_breakpoint(self, breakpoint: gdb.Breakpoint) -> None:
        """cuda-gdb tests a condition in each lane in turn, and nothing else runs in between."""
        condition = breakpoint.condition or ""
        if self.is_in_use() and LANE_VARIABLE.search(condition) and FOLLOW not in condition:
            gdb.execute(f"condition -force {breakpoint.number} {FOLLOW}, {condition}")
