"""Comparing arrays bit for bit."""

import numpy as np


def bits(array):
    return array.view(f"u{array.itemsize}")


def assert_same_bits(actual, expected, inputs):
    """Compare in row-major order, and show the first inputs that went wrong."""
    actual, expected = bits(np.ravel(actual)), bits(np.ravel(expected))
    assert actual.size == expected.size > 0
    wrong = np.flatnonzero(actual != expected)
    shown = [
        f"[{at}] {float(np.ravel(inputs)[at]).hex()}: {actual[at]:#x}, not {expected[at]:#x}"
        for at in wrong[:6]
    ]
    assert wrong.size == 0, f"{wrong.size} of {actual.size} differ: " + "; ".join(shown)


def assert_same_values(actual, expected, inputs):
    """The same for floats, with any NaN equal to any other."""
    both = (
        np.where(np.isnan(each), np.nan, each.astype(np.float64)) for each in (actual, expected)
    )
    assert_same_bits(*both, inputs)
