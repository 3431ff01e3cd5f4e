"""Showing another lane's frames, and hiding the runtime's.

GDB always starts from the thread's real registers. To show a lane that waits, an unwinder gives
that lane's saved registers as those of the innermost frame's caller. Nothing is written, so this
works in core files.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import gdb
import gdb.unwinder

from ..model import State

# Functions of the runtime that stand as the only frame of a lane that has none.
INACTIVE_FRAMES = {
    State.NOT_STARTED: "nfp_lane_not_started",
    State.FINISHED: "nfp_lane_finished",
    State.UNUSED: "nfp_lane_unused",
}

# Sources of the code that the runtime compiles into the user's program.
OUR_SOURCES = re.compile(r"(^|/)(include/hip/|include/narrowfp/simt\.h$|<kernel launch>$)")
SYSTEM_LIBRARIES = re.compile(r"/lib(c|m|[at]san|stdc\+\+)\.so")

# threadIdx's location reads these: see src/simt/thread_idx_info.c.
POSITION_REGISTERS = {"i386:x86-64": ("r11", "r10"), "aarch64": ("x17", "x16")}
POSITION_MARK = int.from_bytes(b"nfp-lane", "little")


@dataclass(frozen=True)
class FrameId:
    sp: gdb.Value
    pc: gdb.Value


@dataclass(frozen=True)
class Detour:
    """Where the innermost frame is to return to, and the address of threadIdx from there on."""

    pc: int
    sp: int
    position: int


class Redirector(gdb.unwinder.Unwinder):
    def __init__(self) -> None:
        super().__init__("narrowfp lanes")
        self.detour: Detour | None = None
        self.innermost = (0, 0)

    def redirect(self, detour: Detour | None) -> None:
        if detour is None and self.detour is None:
            return
        if detour:
            frame = gdb.newest_frame()
            self.innermost = int(frame.read_register("pc")), int(frame.read_register("sp"))
        self.detour = detour
        gdb.invalidate_cached_frames()

    def __call__(self, pending_frame: gdb.PendingFrame) -> gdb.UnwindInfo | None:
        if self.detour is None:
            return None
        # Levels cannot tell: inlined frames share the innermost frame's registers.
        pc, sp = pending_frame.read_register("pc"), pending_frame.read_register("sp")
        if (int(pc), int(sp)) != self.innermost:
            return None
        # GDB takes a caller whose stack lies below its callee's for a sign of corruption.
        lowest = gdb.Value(1).cast(sp.type)
        info = pending_frame.create_unwind_info(FrameId(lowest, pc))
        architecture = pending_frame.architecture()
        registers = {"pc": self.detour.pc, "sp": self.detour.sp}
        scratch = POSITION_REGISTERS.get(architecture.name(), ())
        registers.update(zip(scratch, (POSITION_MARK, self.detour.position), strict=False))
        for name, number in registers.items():
            register_type = pending_frame.read_register(name).type
            info.add_saved_register(name, gdb.Value(number).cast(register_type))
        return info


def outward(frame: gdb.Frame | None) -> Iterator[gdb.Frame]:
    while frame is not None:
        yield frame
        frame = frame.older()


def library_of(frame: gdb.Frame) -> str:
    return gdb.solib_name(frame.pc()) or ""


def is_ours(frame: gdb.Frame) -> bool:
    """Whether the frame is the runtime's, or its glue around a kernel."""
    name = frame.name() or ""
    if "/libnarrowfp" in library_of(frame) or name.startswith("nfp_lanes_of_"):
        return True
    if (symtab := frame.find_sal().symtab) is None:
        return False
    # NFP_KERNEL defines launch_NAME on the user's line.
    if name.startswith("launch_") and any(symbol.name == "nfp_shape" for symbol in frame.block()):
        return True
    return OUR_SOURCES.search(symtab.filename) is not None


def is_users(frame: gdb.Frame) -> bool:
    return not is_ours(frame) and not SYSTEM_LIBRARIES.search(library_of(frame))


def of_lane(redirector: Redirector) -> list[gdb.Frame]:
    """Return the shown lane's frames, innermost first."""
    frames = list(outward(gdb.newest_frame()))
    if redirector.detour is None:
        return frames
    real = next(i for i, frame in enumerate(frames) if frame.type() != gdb.INLINE_FRAME)
    return frames[real + 1 :]


class Hider:
    """A frame filter that leaves only the shown lane's own frames in a backtrace."""

    name = "narrowfp lanes"
    priority = 100
    enabled = True

    def __init__(self, redirector: Redirector) -> None:
        self.redirector = redirector

    def filter(self, decorators: Iterable[Any]) -> Iterator[Any]:
        is_borrowed = self.redirector.detour is not None
        for decorator in decorators:
            frame = decorator.inferior_frame()
            if is_borrowed:
                is_borrowed = frame.type() == gdb.INLINE_FRAME
            elif not is_ours(frame) or frame.name() in INACTIVE_FRAMES.values():
                yield decorator
