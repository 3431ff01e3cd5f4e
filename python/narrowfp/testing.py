"""Assertions for pytest and unittest."""

import warnings
from typing import Any

from ._arrays import Array
from ._compare import compare
from ._tensor import Tensor

__all__ = ["LooseToleranceWarning", "assert_close"]


class LooseToleranceWarning(UserWarning):
    """An assertion passed under a tolerance that a tensor of zeros would pass too."""


def assert_close(
    actual: Array | Tensor, expected: Array | Tensor, *, msg: str | None = None, **keywords: Any
) -> None:
    """Fail with the report of `narrowfp.compare`, whose keywords it takes, unless the two match."""
    __tracebackhide__ = True
    result = compare(actual, expected, **keywords)
    if not result:
        raise AssertionError(f"{msg}\n{result}" if msg else str(result))
    if result.zeros_would_pass:
        warnings.warn(str(result), LooseToleranceWarning, stacklevel=2)
