"""The GPU's warps, through `gdb.cuda`. Its numbers for them are hardware slots, not waves."""

from collections.abc import Iterator
from typing import Any

import gdb

from ...gpu import cuda, focus, focused_warp
from ..model import Dim3, Dispatch, Lane

WAVE_SIZE = 32


def dim3(position: Any) -> Dim3:
    return Dim3(position.x, position.y, position.z)


def built_in(name: str) -> Dim3:
    # Without the `::`, a local of the same name would be found first.
    value = gdb.parse_and_eval(f"::{name}")
    return Dim3(*(int(value[axis]) for axis in "xyz"))


def focused_lane() -> Lane | None:
    if focus() is None:
        return None
    at = cuda.get_focus_logical()
    dispatch = Dispatch(
        number=at.kernel_id,
        grid=built_in("gridDim"),
        group=built_in("blockDim"),
        wave_size=WAVE_SIZE,
        vendor="CUDA",
        # Only `info dispatches` shows the rest, and cuda-gdb has its own.
        kernel="",
        shared_bytes=0,
        private_bytes=0,
        code_address=0,
        arguments_address=0,
    )
    index = dispatch.group.index_of(dim3(at.thread_idx))
    return Lane(dispatch, dim3(at.block_idx), *divmod(index, WAVE_SIZE))


def hardware_lane(lane: Lane) -> Any:
    """Return the gdb.cuda.Lane of a lane of the focused workgroup, or None if it has finished."""
    focused = focused_warp()
    for warp in cuda.sm(focused.device_id, focused.sm_id).warps():
        if warp.is_valid and (warp.grid_id, dim3(warp.block_idx)) == (focused.grid_id, lane.group):
            found = warp.lanes()[lane.number]
            if lane.is_used and found.is_valid and dim3(found.thread_idx) == lane.thread:
                return found
    return None


def lanes_at_breakpoint(group: Dim3 | None, thread: Dim3 | None) -> Iterator[Any]:
    """Yield the gdb.cuda.Lanes at these positions that are at the focused lane's breakpoint."""
    focused = focused_warp()
    pc = focused.active_pc
    for sm in cuda.device(focused.device_id).active_sms():
        for warp in sm.warps():
            if not (warp.is_valid and group in (None, dim3(warp.block_idx))):
                continue
            if warp.is_broken and warp.active_pc == pc:
                lanes = warp.active_lanes()
                yield from (lane for lane in lanes if thread in (None, dim3(lane.thread_idx)))
