"""$_mx_get_scaled_float, ROCgdb's function that gives packed values as a vector of floats."""

import gdb

from . import known_types, memory
from .library import to_f32
from .printers import shown_values
from .settings import imitates_rocgdb


def elements_in(value: gdb.Value) -> list[float]:
    known = known_types.find(value.type)
    if not known or known_types.is_amd_scale(known):
        if imitates_rocgdb():
            raise TypeError("mx_scalar must be of ROCm microscaling scalar type")
        raise gdb.GdbError(f"expected a narrow float or a pack of them, not {value.type}")
    if len(known.formats) > 1:
        raise gdb.GdbError(f"{value.type} may be {known.format}; use narrowfp view --format")
    return shown_values(known, value)[0]


def scale_in(value: gdb.Value) -> float:
    scale = known_types.number_of(value)
    if imitates_rocgdb():
        known = known_types.find(value.type)
        scale = shown_values(known, value)[0][0] if known else scale
        if not scale >= 1:
            raise ValueError("usage: _mx_get_scaled_float(mx_scalar, mx_scale >= 1)")
    return scale


class ScaledFloat(gdb.Function):
    __doc__ = """Return a packed value's elements times a scale, as a vector of floats.
Usage: $_mx_get_scaled_float(VALUE [, SCALE])

VALUE is a narrow float or a pack of them. SCALE is an __amd_scale_t, another narrow
float such as an E8M0, or a plain number, which is the multiplier itself."""

    def __init__(self) -> None:
        super().__init__("_mx_get_scaled_float")

    # ROCgdb's tests match Python's own complaints about this signature, `mxvar` included.
    def invoke(self, mxvar: gdb.Value, scale: gdb.Value | None = None) -> gdb.Value:  # type: ignore[override]
        try:
            elements = elements_in(memory.without_reference(mxvar))
            factor = 1.0 if scale is None else scale_in(memory.without_reference(scale))
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None
        vector = gdb.lookup_type("float").vector(len(elements) - 1)
        return gdb.Value(to_f32([element * factor for element in elements]), vector)


def register() -> None:
    ScaledFloat()
