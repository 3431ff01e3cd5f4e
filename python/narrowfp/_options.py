"""The keywords that say how values are rounded and scaled."""

import functools
import operator
from collections.abc import Mapping
from typing import Any, TypedDict

from . import _capi
from ._library import c_string, core


class Rounding(TypedDict, total=False):
    """The command line's flags of the same names. None stands for the default."""

    rounding: str | None
    overflow: str | None
    scale_rule: str | None
    like: str | None
    seed: int | None
    global_scale: float | None
    threads: int | None


CHOICES = {
    "rounding": _capi.Choice.ROUNDING,
    "overflow": _capi.Choice.OVERFLOW,
    "scale_rule": _capi.Choice.SCALE_RULE,
    "like": _capi.Choice.PRODUCER,
    "scale_layout": _capi.Choice.SCALE_LAYOUT,
}


@functools.cache
def find_choice(keyword: str, name: str) -> int:
    if not isinstance(name, str):
        raise TypeError(f"{keyword} takes a name, not {name!r}")
    return core.find_choice(CHOICES[keyword], c_string(name).decode())


@functools.cache
def choice_name(keyword: str, number: int) -> str:
    return str(core.choice_name(CHOICES[keyword], number).decode())


def unsigned(keyword: str, value: int, bits: int = 64) -> int:
    """Check a count, which ctypes would wrap in silence."""
    number = operator.index(value)
    if not 0 <= number < 2**bits:
        raise ValueError(f"{keyword} is {number}; expected 0 to 2**{bits} - 1")
    return number


def global_scale(value: float) -> float:
    """Check a tensor-wide scale, since the library takes one that is 0 in f32 for none."""
    if not 2**-150 < float(value) < 2**128 - 2**103:
        raise ValueError(f"global_scale is {value}; expected a positive, finite f32")
    return float(value)


def c_options(keywords: Mapping[str, Any], accepted: type = Rounding) -> _capi.Options:
    """`accepted` declares all the keywords that the caller takes, for the error's sake."""
    options = _capi.Options()
    for keyword, value in keywords.items():
        if keyword not in Rounding.__optional_keys__:
            known = ", ".join(accepted.__annotations__)
            raise TypeError(f"unexpected keyword {keyword!r}; the options include {known}")
        if value is None:
            continue
        if keyword in CHOICES:
            setattr(options, keyword, find_choice(keyword, value))
        elif keyword == "global_scale":
            options.global_scale = global_scale(value)
        else:
            setattr(options, keyword, unsigned(keyword, value, 64 if keyword == "seed" else 32))
    return options
