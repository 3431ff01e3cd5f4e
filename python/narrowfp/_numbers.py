"""Python's numbers, and lists of them, as arrays that hold them exactly."""

import sys
from numbers import Integral
from typing import Any

import numpy as np


def exact_array(numbers: Any) -> np.ndarray[Any, np.dtype[Any]]:
    """As `np.asarray`, whose choice of one type for a mixed list may round some of it."""
    array = np.asarray(numbers)
    if array.dtype.kind not in "fVO":  # Most of ml_dtypes' types are of kind V.
        return array
    untyped = array.dtype.kind == "O"
    if untyped or (np.abs(array.astype(np.float64)) >= 2**53).any():
        items = np.asarray(numbers, object)
        if untyped and not all(isinstance(item, Integral | float) for item in items.flat):
            return array
        integers = [int(item) for item in items.flat if isinstance(item, Integral)]
        if len(integers) == items.size and all(0 <= number < 2**64 for number in integers):
            return np.array(integers, np.uint64).reshape(items.shape)
        for number in integers:
            if abs(number) > sys.float_info.max or float(number) != number:
                raise ValueError(
                    f"the integer {number:#x} would be rounded twice, since f64 cannot hold it; "
                    "pass a float, or integers alone that fit in 64 bits"
                )
    wide = np.asarray(numbers, np.float64)
    is_exact = not untyped and np.array_equal(array.astype(np.float64), wide, equal_nan=True)
    return array if is_exact else wide
