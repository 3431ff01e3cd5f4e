"""Keeps GDB's view of the runtime right as the program runs and stops."""

import contextlib
from collections.abc import Iterator

import gdb

from .. import text, variables
from ..model import Dim3, Dispatch, Lane, State
from . import frames, stepping
from .breaks import PositionBreakpoints
from .hooks import Hooks
from .runtime import LIBRARY, Runtime, Worker, read_text
from .stand_in import StandIn

SKIPPED_SOURCES = (
    "include/hip/*.h",
    "include/hip/*/*.h",
    "include/narrowfp/*.h",
    "src/simt/*",
    "hip/runtime/*.c",
)


class RuntimeEvent(gdb.Breakpoint):
    """Where the runtime tells of a mistake, or of a lane that a breakpoint is waiting for."""

    def __init__(self, target: "CpuTarget") -> None:
        super().__init__("nfp_debug_event", internal=True)
        self.silent = True
        self.target = target

    def stop(self) -> bool:
        runtime = self.target.runtime
        if runtime is None:
            return False
        self.target.breakpoints.gate(runtime)
        return runtime.get("debug.mistake") != 0


class CpuTarget:
    def __init__(self, *, sets_variables: bool) -> None:
        self.sets_variables = sets_variables
        self.runtimes: dict[gdb.Progspace | None, Runtime] = {}
        self.breakpoints = PositionBreakpoints(self.selected)
        self.redirector = frames.Redirector()
        self.stand_in = StandIn()
        self.stepper: stepping.Stepper | None = None
        self.event: RuntimeEvent | None = None
        self.chosen: tuple[Worker, Lane] | None = None  # if it is not the running lane
        self.last_announced: Lane | None = None
        self.is_running = False
        self.is_calling = False
        gdb.events.new_objfile.connect(self.on_new_objfile)
        gdb.events.clear_objfiles.connect(self.on_clear_objfiles)
        gdb.events.cont.connect(self.on_continue)
        gdb.events.stop.connect(self.on_stop)
        gdb.events.exited.connect(self.on_exit)
        gdb.events.inferior_call.connect(self.on_call)
        gdb.events.before_prompt.connect(lambda *_: self.refresh())
        for objfile in gdb.objfiles():
            self.adopt(objfile)
        self.refresh()

    # What the commands use

    def dispatches(self) -> list[Dispatch]:
        workers = self.runtime.workers() if self.runtime and gdb.selected_thread() else ()
        return sorted({worker.dispatch() for worker in workers}, key=lambda found: found.number)

    def selected(self) -> Lane | None:
        if (worker := self.worker()) is None:
            return None
        return self.chosen[1] if self.chosen and self.chosen[0] == worker else worker.running()

    def state(self, lane: Lane) -> State:
        worker = self.worker()
        assert worker is not None
        return worker.state(lane)

    def select(self, lane: Lane) -> None:
        worker = self.worker()
        assert worker is not None
        state = worker.state(lane)
        if state is State.ACTIVE and lane == worker.running():
            self.forget_choice()
        else:
            self.redirector.redirect(self.detour_to(worker, lane, state))
            self.chosen = worker, lane
        shown = frames.of_lane(self.redirector)
        next(filter(frames.is_users, shown), shown[0]).select()
        self.describe(lane)

    @contextlib.contextmanager
    def keeping_selection(self) -> Iterator[None]:
        lane, level = self.selected(), gdb.selected_frame().level()
        stop = self.last_announced
        try:
            yield
        finally:
            # A command in between may have run the program.
            if lane and self.worker() and self.last_announced is stop:
                self.select(lane)
                list(frames.outward(gdb.newest_frame()))[level].select()

    def break_at(
        self, location: str, group: Dim3 | None, thread: Dim3 | None, condition: str
    ) -> None:
        self.breakpoints.add(location, group, thread, condition)
        self.arm()

    # The runtime

    @property
    def runtime(self) -> Runtime | None:
        return self.runtimes.get(gdb.selected_inferior().progspace)

    def worker(self) -> Worker | None:
        thread = gdb.selected_thread()
        if self.runtime is None or thread is None:
            return None
        return self.runtime.worker_of(thread)

    @staticmethod
    def detour_to(worker: Worker, lane: Lane, state: State) -> frames.Detour:
        position = worker.runtime.address("lane.thread", worker.record_of(lane))
        if state is State.ACTIVE:
            return frames.Detour(*worker.saved_registers(worker.fiber_of(lane)), position)
        # A return address lies inside its function, past the first instruction.
        pc = int(gdb.parse_and_eval(f"&{frames.INACTIVE_FRAMES[state]}")) + 4
        return frames.Detour(pc, worker.address, position if lane.is_used else 0)

    def forget_choice(self) -> None:
        self.chosen = None
        self.redirector.redirect(None)

    def adopt(self, objfile: gdb.Objfile) -> None:
        if self.stand_in.is_loading or objfile.owner is not None:
            return
        is_program = objfile.progspace and objfile.filename == objfile.progspace.filename
        if is_program and gdb.selected_thread() is None:
            self.stand_in.load(objfile.filename)
        if LIBRARY not in (objfile.filename or ""):
            return
        self.stand_in.give_way()
        self.runtimes[objfile.progspace] = Runtime()
        objfile.frame_filters[frames.Hider.name] = frames.Hider(self.redirector)
        gdb.unwinder.register_unwinder(objfile, self.redirector, replace=True)
        if self.event is None:
            self.install()
        self.arm()

    def install(self) -> None:
        """Done only for a program that uses the runtime, since the user can see these."""
        self.event = RuntimeEvent(self)
        hooks = Hooks()
        self.stepper = stepping.Stepper(self, hooks)
        hooks.add("hookpost", ["thread"], self.refresh)
        hooks.add("hookpost", ["frame", "select-frame", "down"], self.keep_to_lanes_frames)
        hooks.add("hookpost", ["up"], self.keep_within_kernel)
        for pattern in SKIPPED_SOURCES:
            gdb.execute(f"skip -gfile {pattern}", to_string=True)

    def keep_to_lanes_frames(self) -> None:
        """The innermost frames of the thread stay the running lane's, whichever is selected."""
        if self.chosen is None:
            return
        shown = frames.of_lane(self.redirector)
        if gdb.selected_frame().level() < shown[0].level():
            lane = self.chosen[1]
            self.select(lane)
            print(f"warning: That frame is another lane's. Lane {lane.number} is here:")
            gdb.execute("frame")

    def keep_within_kernel(self) -> None:
        """What calls a kernel is the runtime's business."""
        lane = self.selected()
        if lane is None or any(map(frames.is_users, frames.outward(gdb.selected_frame()))):
            return
        own = list(filter(frames.is_users, frames.of_lane(self.redirector)))
        if own:
            own[-1].select()
            print(f"warning: That frame is the runtime's. Lane {lane.number} begins here:")
            gdb.execute("frame")

    def is_live(self) -> bool:
        connection = gdb.selected_inferior().connection
        return connection is not None and connection.type != "core"

    def arm(self) -> None:
        """Tell a live runtime that it is debugged, and which lanes to watch for."""
        if self.runtime and self.is_live():
            self.runtime.put("debug.is_attached", 1)
            self.breakpoints.arm(self.runtime)

    # The convenience variables

    def describe(self, lane: Lane | None) -> None:
        if self.sets_variables:
            variables.describe(lane)

    def follow(self) -> None:
        if self.sets_variables and (runtime := self.runtime):
            names = variables.values_for(None)
            variables.follow({name: runtime.address(f"debug.{name[1:]}") for name in names})

    def refresh(self) -> None:
        """Catch up with a change of thread, of which GDB tells nothing."""
        if self.is_running:
            return
        try:
            if self.chosen and self.chosen[0] != self.worker():
                self.forget_choice()
            self.describe(self.selected())
        except gdb.MemoryError:  # The process is gone, or the core file is cut short.
            self.describe(None)

    # GDB's events

    def on_new_objfile(self, event: gdb.NewObjFileEvent) -> None:
        self.adopt(event.new_objfile)
        if self.is_running:
            self.follow()
        elif self.runtime:  # cuda-gdb crashes if a frame is asked for while it loads a GPU's core.
            self.refresh()

    def on_clear_objfiles(self, event: gdb.ClearObjFilesEvent) -> None:
        self.runtimes.pop(event.progspace, None)

    def on_continue(self, _event: gdb.ContinueEvent) -> None:
        if self.is_calling or self.is_running:
            return
        self.is_running = True
        self.chosen = self.redirector.detour = None  # Resuming has emptied GDB's cache of frames.
        self.follow()

    def on_call(self, event: object) -> None:
        self.is_calling = isinstance(event, gdb.InferiorCallPreEvent)

    def on_exit(self, event: gdb.ExitedEvent) -> None:
        self.runtimes.pop(event.inferior.progspace, None)
        self.is_running = False
        self.chosen = self.redirector.detour = self.last_announced = None
        self.describe(None)
        if self.stepper:
            self.stepper.cancel()
        self.breakpoints.open_all()
        self.breakpoints.end_run(is_complete=hasattr(event, "exit_code"))

    def on_stop(self, event: gdb.StopEvent) -> None:
        self.is_running = False
        self.forget_choice()
        self.breakpoints.open_all()
        self.arm()
        lane = self.selected()
        self.describe(lane)
        hit = list(event.breakpoints) if isinstance(event, gdb.BreakpointEvent) else []
        if self.stepper and self.stepper.takes_stop(hit):
            return
        if lane is None:
            self.last_announced = None
        elif self.event in hit and self.runtime and self.runtime.get("debug.mistake"):
            self.show_mistake(lane)
        elif not hit or not all(breakpoint.silent for breakpoint in hit):
            is_elsewhere = not frames.is_users(gdb.newest_frame())
            self.announce(lane, with_frame=is_elsewhere and isinstance(event, gdb.SignalEvent))

    def announce(self, lane: Lane | None, *, with_frame: bool) -> None:
        if lane:
            print(text.current(lane) if lane == self.last_announced else text.switching(lane))
        self.last_announced = lane
        if with_frame:
            if lane:
                self.select(lane)
            gdb.write(text.frame_and_source())

    def show_mistake(self, lane: Lane) -> None:
        assert self.runtime is not None
        print(f"\nnarrowfp: {read_text(self.runtime.get('debug.mistake'))}")
        # A deadlock may come to light when a lane returns.
        everyone = (
            Lane(lane.dispatch, lane.group, *divmod(index, lane.dispatch.wave_size))
            for index in (lane.index, *range(lane.dispatch.group.volume))
        )
        active = next(other for other in everyone if self.state(other) is State.ACTIVE)
        self.announce(active, with_frame=True)
