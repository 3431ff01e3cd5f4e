"""$_mx_get_scaled_float, ROCgdb's function that gives packed values as a vector of floats."""

import gdb

from . import known_types, memory
from .library import to_f32
from .printers import shown_values
from .settings import imitates_rocgdb


def numbers_in(value: gdb.Value) -> list[float] | None:
    """Return the values of a known type, or None for any other."""
    known = known_types.find(value.type)
    if not known:
        return None
    if len(known.formats) > 1:
        raise gdb.GdbError(f"{value.type} may be {known.format}; use narrowfp view --format")
    return shown_values(known, value)[0]


def elements_in(value: gdb.Value) -> list[float]:
    known = known_types.find(value.type)
    numbers = None if known and known_types.is_amd_scale(known) else numbers_in(value)
    if numbers is not None:
        return numbers
    if imitates_rocgdb():
        raise TypeError("mx_scalar must be of ROCm microscaling scalar type")
    raise gdb.GdbError(f"expected a narrow float or a pack of them, not {value.type}")


def scale_in(value: gdb.Value) -> float:
    numbers = numbers_in(value) or [float(value.cast(gdb.lookup_type("double")))]
    if len(numbers) != 1:
        raise gdb.GdbError(f"a scale is one number, but {value.type} holds {len(numbers)}")
    if imitates_rocgdb() and not numbers[0] >= 1:
        raise ValueError("usage: _mx_get_scaled_float(mx_scalar, mx_scale >= 1)")
    return numbers[0]


class ScaledFloat(gdb.Function):
    """$_mx_get_scaled_float(VALUE [, SCALE]): VALUE's elements times SCALE, as a vector of floats.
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
