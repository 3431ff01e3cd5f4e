"""Comparing two tensors, and the report on why they differ."""

from __future__ import annotations

import ctypes
import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from . import _arrays, _capi
from ._arrays import Array
from ._convert import view_codes
from ._formats import FormatLike, find_format, has_blocks
from ._library import core, take_string
from ._matmul import c_matmul_options
from ._options import Rounding, c_options, unsigned
from ._tensor import Tensor, c_tensor_anywhere

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Tolerance(Rounding, total=False):
    """What loosens or tightens a verdict. By default there is no tolerance."""

    ulps: int
    rtol: float
    atol: float
    bits: bool


@dataclass(frozen=True)
class Cause:
    """A fault that reproduces `share`, from 0 to 1, of the mismatches."""

    id: str
    finding: str
    remedy: str
    share: float


@dataclass(frozen=True)
class Comparison:
    """A verdict: true if the tensors match. Its `str` is the report."""

    match: bool
    elements: int
    mismatches: int
    causes: tuple[Cause, ...]
    largest_error: float
    bias: float
    sqnr: float
    zeros_would_pass: bool
    #: Everything that `narrowfp compare --json` says of a tensor.
    details: dict[str, Any] = field(repr=False)
    report: str = field(repr=False)

    def __bool__(self) -> bool:
        return self.match

    def __str__(self) -> str:
        return self.report


def take_comparison(result: ctypes.c_void_p) -> Comparison:
    """Copy an nfp_comparison, and free it."""

    def report(style: _capi.Report) -> str:
        text = ctypes.c_void_p()
        core.comparison_report(text, result, style)
        return take_string(text)

    try:
        details, text = json.loads(report(_capi.Report.JSON)), report(_capi.Report.TEXT)
    finally:
        core.comparison_free(result)
    causes = [Cause(c["id"], c["finding"], c["remedy"], c["share"]) for c in details["causes"]]
    figures: dict[str, Any] = {
        key: float(details[key]) for key in ("largest_error", "bias", "sqnr")
    }
    return Comparison(
        **{key: details[key] for key in ("match", "elements", "mismatches", "zeros_would_pass")},
        **figures,
        causes=tuple(causes),
        details=details,
        report=text.rstrip("\n"),
    )


def c_compare_options(tolerance: Tolerance) -> _capi.CompareOptions:
    rest: dict[str, Any] = dict(tolerance)
    return _capi.CompareOptions(
        ulps=unsigned("ulps", rest.pop("ulps", 0)),
        rtol=float(rest.pop("rtol", 0)),
        atol=float(rest.pop("atol", 0)),
        bits=rest.pop("bits", False),
        rounding=c_options(rest, Tolerance),
    )


def _operand(value: Array | Tensor, fmt: FormatLike | None) -> _capi.Tensor:
    if fmt is None or isinstance(value, Tensor) or not _arrays.view_of(value).is_integer:
        return c_tensor_anywhere(value)
    if has_blocks(find_format(fmt)):
        raise ValueError(f"{fmt} has scales; pass a narrowfp.Tensor")
    return _arrays.c_view(view_codes(value, find_format(fmt)))


def _factors(
    a: Array | Tensor | None, b: Array | Tensor | None, **others: Array | Tensor | None
) -> _capi.Factors:
    if a is None or b is None:
        raise TypeError("the inputs of a product need both a and b")
    tensors = [c_tensor_anywhere(factor) for factor in (a, b)]
    options = c_matmul_options("exact", "f32", {}, **others)
    factors = _capi.Factors(*(_capi.Operand(ctypes.pointer(each)) for each in tensors), options)
    factors.tensors = tensors + options.tensors
    return factors


def compare(
    actual: Array | Tensor,
    expected: Array | Tensor,
    *,
    format: FormatLike | None = None,
    bound: Array | None = None,
    a: Array | Tensor | None = None,
    b: Array | Tensor | None = None,
    acc: Array | Tensor | None = None,
    a_scale: Array | None = None,
    b_scale: Array | None = None,
    thorough: bool = False,
    **tolerance: Unpack[Tolerance],
) -> Comparison:
    """Say whether `actual` equals `expected` converted to its format, and if not, why.

    `format` says that arrays of integers hold codes of that format. `bound` is the error allowed
    in each element. `thorough` gathers every figure even if the tensors match.

    If `actual` is a product, pass its inputs `a` and `b`, and any others as `matmul` takes them.
    The matrix unit that gives its bits is then named.
    """
    options = c_compare_options(tolerance)
    options.thorough = thorough
    tensors = [_operand(actual, format), _operand(expected, format)]
    if bound is not None:
        tensors.append(c_tensor_anywhere(bound))
        options.bound = ctypes.pointer(tensors[-1])
    if any(given is not None for given in (a, b, acc, a_scale, b_scale)):
        factors = _factors(a, b, acc=acc, a_scale=a_scale, b_scale=b_scale)
        tensors += factors.tensors
        options.factors = ctypes.pointer(factors)
    result = ctypes.c_void_p()
    _arrays.library_for(*tensors).compare(result, *tensors[:2], options)
    return take_comparison(result)
