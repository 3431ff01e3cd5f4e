"""`$_lane` and the other convenience variables."""

from collections.abc import Mapping

import gdb

from . import text
from .model import Lane


def values_for(lane: Lane | None) -> dict[str, int | str]:
    """Return each variable's value. Outside a kernel, they are 0 or empty."""
    return {
        "_lane": lane.number if lane else 0,
        "_lane_count": lane.used_in_wave if lane else 0,
        "_dispatch_pos": text.dispatch_pos(lane) if lane else "",
        "_thread_workgroup_pos": str(lane.wave) if lane else "",
        "_lane_workgroup_pos": text.workgroup_pos(lane) if lane else "",
    }


def int_type() -> gdb.Type:
    return gdb.parse_and_eval("0").type


def char_type() -> gdb.Type:
    return gdb.Value("text").type.target()


def describe(lane: Lane | None) -> None:
    """Give the variables plain values, which the value history can keep."""
    for name, plain in values_for(lane).items():
        if isinstance(plain, int):
            value = gdb.Value(plain).cast(int_type())
        else:
            value = gdb.Value(plain.encode() + b"\0", char_type().array(len(plain)))
        gdb.set_convenience_variable(name, value)


def follow(addresses: Mapping[str, int]) -> None:
    """Bind the variables to the program's memory, which GDB reads afresh for each condition."""
    for name, plain in values_for(None).items():
        address = gdb.Value(addresses[name])
        if isinstance(plain, int):
            value = address.cast(int_type().pointer()).dereference().reference_value()
        else:
            value = address.cast(char_type().pointer())
        gdb.set_convenience_variable(name, value)
