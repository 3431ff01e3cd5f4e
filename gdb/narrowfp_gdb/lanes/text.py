"""How lanes and dispatches are written. The forms are ROCgdb's, which scripts match on."""

import re
from collections.abc import Sequence

import gdb

from .model import Dispatch, Lane


def dispatch_id(dispatch: Dispatch) -> str:
    return f"{dispatch.vendor} Dispatch 1:1:{dispatch.number} (PKID {dispatch.number - 1})"


def dispatch_pos(lane: Lane) -> str:
    return f"({lane.group})/{lane.wave}"


def workgroup_pos(lane: Lane) -> str:
    return f"[{lane.thread}]" if lane.is_used else "[?,?,?]"


def lane_id(lane: Lane) -> str:
    dispatch = lane.dispatch
    wave = dispatch.grid.index_of(lane.group) * dispatch.wave_count + lane.wave + 1
    numbers = f"1:1:{dispatch.number}:{wave}/{lane.number}"
    return f"{dispatch.vendor} Lane {numbers} ({lane.group}){workgroup_pos(lane)}"


def current(lane: Lane) -> str:
    return f"[Current lane is {lane.number}, thread {gdb.selected_thread().num} ({lane_id(lane)})]"


def switching(lane: Lane) -> str:
    thread = gdb.selected_thread().num
    return f"[Switching to thread {thread}, lane {lane.number} ({lane_id(lane)})]"


def frame_and_source() -> str:
    """Describe the selected frame as a stop does, without its level."""
    return re.sub(r"\A#\d+ +(0x[0-9a-f]+ in )?", "", gdb.execute("frame", to_string=True))


def table(rows: Sequence[Sequence[str]], least_widths: Sequence[int] = ()) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    widths[: len(least_widths)] = map(max, widths, least_widths)
    return "".join(" ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)
