"""Reads the runtime's state, by the table of offsets that src/simt/debug.c publishes."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import gdb

from ..model import Dim3, Dispatch, Lane, State

LIBRARY = "libnarrowfp-simt"
LAYOUT_ROW = struct.Struct("<40sII")
LAYOUT_ROOM = 64
DIM3 = struct.Struct("<3I")
ANY = Dim3(0xFFFFFFFF, 0, 0)
NO_MATCH = 1 << 63  # differs from any set of watches
MOST_WORKERS = 1 << 16
MOST_TEXT = 1024


def read(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size))


def read_dim3(address: int) -> Dim3:
    return Dim3(*DIM3.unpack(read(address, DIM3.size)))


def read_text(address: int) -> str:
    """Read a C string, with anything that could steer a terminal left out."""
    text = b""
    while len(text) < MOST_TEXT and (byte := read(address + len(text), 1)) != b"\0":
        text += byte
    return "".join(c for c in text.decode(errors="replace") if c.isprintable() or c == "\n")


class Runtime:
    """One process's copy of the runtime. Members are named as in C: "worker.lane"."""

    def __init__(self) -> None:
        self.base = int(gdb.parse_and_eval("&nfp_debug"))
        rows = LAYOUT_ROW.iter_unpack(read(self.base, LAYOUT_ROOM * LAYOUT_ROW.size))
        self.layout = {name.rstrip(b"\0").decode(): (offset, size) for name, offset, size in rows}

    def size(self, member: str) -> int:
        return int(self.layout[member][1])

    def address(self, member: str, of: int | None = None) -> int:
        """Return the address of a member of the struct at `of`, by default of `nfp_debug`."""
        return (self.base if of is None else of) + int(self.layout[member][0])

    def get(self, member: str, of: int | None = None) -> int:
        return int.from_bytes(read(self.address(member, of), self.size(member)), "little")

    def put(self, member: str, value: int) -> None:
        data = value.to_bytes(self.size(member), "little")
        gdb.selected_inferior().write_memory(self.address(member), data)

    def workers(self) -> Iterator["Worker"]:
        address = self.get("debug.workers")
        for _ in range(MOST_WORKERS):  # A kernel may have overwritten the list.
            if not address:
                return
            yield Worker(self, address)
            address = self.get("worker.next", address)

    def worker_of(self, thread: gdb.InferiorThread) -> "Worker | None":
        """Return the thread's worker, if it is running a lane."""
        for worker in self.workers():
            if worker.get("thread_id") == thread.ptid[1]:
                return worker if worker.is_on_fiber() else None
        return None

    def watch(self, positions: Sequence[tuple[Dim3 | None, Dim3 | None]]) -> None:
        """Ask for an event whenever the running lane enters or leaves one of these positions."""
        data = b"".join(DIM3.pack(*(position or ANY)) for pair in positions for position in pair)
        if data:
            gdb.selected_inferior().write_memory(self.address("debug.watches"), data)
        self.put("debug.watch_count", len(positions))
        self.put("debug.matching", NO_MATCH if positions else 0)

    def ask_for_next_lane(self) -> None:
        """Ask for an event before the next lane runs, or else when the launch ends."""
        self.put("debug.matching", NO_MATCH)


@dataclass(frozen=True)
class Worker:
    """A thread of the runtime, and the workgroup that it is running."""

    runtime: Runtime
    address: int

    def get(self, member: str) -> int:
        return self.runtime.get(f"worker.{member}", self.address)

    def host_fiber(self) -> int:
        return self.runtime.address("worker.thread", self.address)

    def is_on_fiber(self) -> bool:
        return self.get("fiber") not in (0, self.host_fiber())

    def dispatch(self) -> Dispatch:
        runtime, address = self.runtime, self.get("dispatch")
        return Dispatch(
            number=runtime.get("dispatch.id", address),
            kernel=read_text(runtime.get("dispatch.name", address)),
            grid=read_dim3(runtime.address("dispatch.grid", address)),
            group=read_dim3(runtime.address("dispatch.group", address)),
            wave_size=runtime.get("dispatch.wave_size", address),
            shared_bytes=runtime.get("dispatch.shared_bytes", address),
            private_bytes=runtime.get("dispatch.stack_bytes", address),
            code_address=runtime.get("dispatch.loop", address),
            arguments_address=runtime.get("dispatch.arguments", address),
        )

    def running(self) -> Lane:
        dispatch = self.dispatch()
        index = dispatch.group.index_of(read_dim3(self.get("thread_idx")))
        return Lane(dispatch, read_dim3(self.get("block_idx")), *divmod(index, dispatch.wave_size))

    def record_of(self, lane: Lane) -> int:
        return self.get("lanes") + lane.index * self.runtime.size("lane")

    def fiber_of(self, lane: Lane) -> int:
        return self.runtime.get("lane.fiber", self.record_of(lane))

    def state(self, lane: Lane) -> State:
        if not lane.is_used:
            return State.UNUSED
        if not self.get("lane"):  # In the plain loop, lanes run in order, each to its end.
            ahead = lane.index - self.running().index
            return State.NOT_STARTED if ahead > 0 else State.FINISHED if ahead else State.ACTIVE
        wave = self.get("waves") + lane.wave * self.runtime.size("wave")
        if not self.runtime.get("wave.live", wave) >> lane.number & 1:
            return State.FINISHED
        return State.ACTIVE if self.fiber_of(lane) else State.NOT_STARTED

    def saved_registers(self, fiber: int) -> tuple[int, int]:
        """Return the program counter and stack pointer of a fiber that is not running."""
        pc = self.runtime.get("debug.parked_pc")
        if not pc:
            raise gdb.GdbError("The frames of a waiting lane cannot be read on this processor.")
        return pc, self.runtime.get("fiber.context", fiber)
