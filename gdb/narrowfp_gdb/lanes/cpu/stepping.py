"""Keeps stepping on the selected lane, and out of the runtime.

Each lane has a stack of its own, so GDB stays on the running lane across barriers by itself. Two
cases need help: the selected lane is not the running one, and a step leaves the kernel.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import gdb

from ..model import Lane, State
from . import frames
from .hooks import Hooks

if TYPE_CHECKING:
    from .target import CpuTarget

STEPPING_COMMANDS = ("step", "next", "finish", "until", "advance")


class Waypoint(gdb.Breakpoint):
    """A breakpoint of our own, which stops without a word if `is_due`."""

    def __init__(self, location: str, is_due: Callable[[], bool]) -> None:
        super().__init__(location, internal=True)
        self.silent = True
        self.is_due = is_due

    def stop(self) -> bool:
        return self.is_due()


def starts_a_line(pc: int) -> bool:
    return gdb.find_pc_line(pc).pc == pc


class Stepper:
    def __init__(self, target: "CpuTarget", hooks: Hooks) -> None:
        self.target = target
        self.waypoint: Waypoint | None = None
        self.has_arrived = False
        self.was_announced = False
        self.kernel = ""
        self.leave_command = hooks.command_for(self.leave_lane)
        hooks.add("hook", STEPPING_COMMANDS, self.before_step)

    def takes_stop(self, hit: list[gdb.Breakpoint]) -> bool:
        """Note a stop, and return whether it was for our waypoint alone."""
        self.has_arrived = self.waypoint in hit
        self.was_announced = any(breakpoint.visible for breakpoint in hit)
        if self.waypoint and not self.has_arrived:
            self.cancel()
        return self.has_arrived and not self.was_announced

    def cancel(self) -> None:
        if self.waypoint and self.waypoint.is_valid():
            self.waypoint.delete()
        self.waypoint = None

    def is_running(self, lane: Lane) -> bool:
        worker = self.target.worker()
        return worker is not None and worker.running() == lane

    def run_to(self, location: str, is_due: Callable[[], bool]) -> bool:
        """Continue, and return whether the program stopped there before anywhere else."""
        self.cancel()
        self.has_arrived = False
        self.waypoint = Waypoint(location, is_due)
        try:
            gdb.execute("continue")
        finally:
            self.cancel()
        return self.has_arrived

    def before_step(self) -> None:
        self.cancel()
        if not self.target.is_live() or (lane := self.target.selected()) is None:
            return
        if not self.is_running(lane):
            self.catch_up(lane)
        self.guard_exit(lane)

    def catch_up(self, lane: Lane) -> None:
        """Let the other lanes run until it is this one's turn."""
        state = self.target.state(lane)
        if state in (State.FINISHED, State.UNUSED):
            raise gdb.GdbError(f"Lane {lane.number} cannot be stepped {state.remark}.")
        depth = len(list(frames.outward(gdb.selected_frame())))
        if state is State.ACTIVE:
            location = f"*{self.last_moment_of_wait():#x}"
        else:
            self.target.forget_choice()
            self.find_kernel()
            location, depth = self.kernel, 0
        if not self.run_to(location, lambda: self.is_running(lane)):
            raise gdb.GdbError(f"The program stopped before lane {lane.number} could be stepped.")
        self.target.last_announced = lane
        stack = list(frames.outward(gdb.newest_frame()))
        stack[-depth if 0 < depth <= len(stack) else 0].select()  # `finish` acts on this.

    def last_moment_of_wait(self) -> int:
        """Return where the selected lane will be when a step has just its line to finish."""
        inner = 0
        for frame in frames.of_lane(self.target.redirector):
            if frames.is_users(frame):
                return inner if starts_a_line(frame.pc()) else frame.pc()
            if frame.type() != gdb.INLINE_FRAME:
                inner = frame.pc()
        return inner

    def find_kernel(self) -> gdb.Frame | None:
        """Return the running lane's outermost frame, and note its function."""
        own = list(filter(frames.is_users, frames.outward(gdb.newest_frame())))
        if not own:
            return None
        function = own[-1].function()
        self.kernel = f"'{function.name}'" if function else own[-1].name() or ""
        return own[-1]

    def guard_exit(self, lane: Lane) -> None:
        kernel = self.find_kernel()
        caller = kernel and kernel.older()
        # An inlined kernel has no return. Its last step goes straight to the next lane.
        if kernel and caller and kernel.type() != gdb.INLINE_FRAME:
            self.waypoint = Waypoint(f"*{caller.pc():#x}", lambda: self.is_running(lane))
            self.waypoint.commands = f"silent\n{self.leave_command}"

    def leave_lane(self) -> None:
        """A step has left the kernel: go on to the next line of the user's that runs."""
        lane, runtime = self.target.selected(), self.target.runtime
        if lane is None or runtime is None:
            return
        print(f"[Lane {lane.number} has finished]")
        runtime.ask_for_next_lane()
        if not self.run_to("nfp_debug_event", lambda: runtime.get("debug.mistake") == 0):
            return
        following = self.target.selected()
        if not self.run_to(self.next_location(), lambda: self.target.selected() == following):
            return
        if not self.was_announced:
            self.target.announce(following, with_frame=True)

    def next_location(self) -> str:
        """At the runtime's event, return where the user's code will next run."""
        worker = self.target.worker()
        if worker is None:
            stack = frames.outward(gdb.newest_frame())
        else:
            fiber = worker.fiber_of(worker.running())
            if fiber == worker.get("fiber"):
                return self.kernel
            self.target.redirector.redirect(frames.Detour(*worker.saved_registers(fiber), 0))
            stack = iter(frames.of_lane(self.target.redirector))
        resumes = next((f"*{frame.pc():#x}" for frame in stack if frames.is_users(frame)), None)
        self.target.forget_choice()
        return resumes or self.kernel
