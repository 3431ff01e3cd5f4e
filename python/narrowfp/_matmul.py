"""Matrix products with a GPU's exact bits, and bounds on their error."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from . import _arrays, _capi, _tensor
from ._arrays import Array
from ._formats import FormatLike, find_format, has_blocks
from ._library import c_string, core
from ._options import Rounding, c_options, unsigned
from ._tensor import Tensor, c_tensor, c_tensor_anywhere

if TYPE_CHECKING:
    from typing_extensions import Unpack

ORDERS = {order.name.lower(): order for order in _capi.Order}


def c_matmul_options(
    unit: str, accumulator: FormatLike, rounding: Mapping[str, Any], **tensors: Array | None
) -> _capi.MatmulOptions:
    if not isinstance(unit, str):
        raise TypeError(f"unit takes a name, not {unit!r}")
    number = ctypes.c_int()
    core.unit_parse(number, c_string(unit))
    options = _capi.MatmulOptions(
        number, find_format(accumulator).format, rounding=c_options(rounding)
    )
    options.tensors = []  # For library_for.
    for member, tensor in tensors.items():
        if tensor is not None:
            options.tensors.append(c_tensor_anywhere(tensor))
            setattr(options, member, ctypes.pointer(options.tensors[-1]))
    return options


def _describe_result(fmt: FormatLike, a: _capi.Tensor, b: _capi.Tensor) -> _capi.Tensor:
    d = _arrays.describe(find_format(fmt), ())
    core.matmul_shape(d, a, b)
    return d


def matmul(
    a: Array | Tensor,
    b: Array | Tensor,
    unit: str = "exact",
    *,
    acc: Array | Tensor | None = None,
    accumulator: FormatLike = "f32",
    promote_every: int | None = None,
    split_k: int | None = None,
    split_every: int | None = None,
    a_scale: Array | None = None,
    b_scale: Array | None = None,
    to: FormatLike = "f32",
    **rounding: Unpack[Rounding],
) -> Array | Tensor:
    """Return `a @ b.T + acc` as the matrix unit computes it. `a` is [M, K] and `b` is [N, K].

    The keywords are the flags of `narrowfp matmul`. The result is an array of `a`'s library, or a
    Tensor if that has no type for `to`.
    """
    options = c_matmul_options(
        unit, accumulator, rounding, acc=acc, a_scale=a_scale, b_scale=b_scale
    )
    options.promote_every = unsigned("promote_every", promote_every or 0)
    options.split_k = unsigned("split_k", split_k or 0)
    options.split_every = unsigned("split_every", split_every or 0)
    operands = c_tensor_anywhere(a), c_tensor_anywhere(b)
    d = _describe_result(to, *operands)
    parts = _tensor.allocate(d, operands[0])
    _arrays.library_for(*operands, d, *options.tensors).matmul(d, *operands, options)

    fmt, kin = find_format(to), _tensor.kin_of(a)
    if not has_blocks(fmt) and fmt.bits >= 8:
        with contextlib.suppress(TypeError):
            return _arrays.deliver(parts["data"], kin, to)
    return _tensor.wrap(d, parts, kin)


def matmul_bound(
    a: Array | Tensor,
    b: Array | Tensor,
    unit: str,
    *,
    order: str = "any",
    acc: Array | Tensor | None = None,
    accumulator: FormatLike = "f32",
    a_scale: Array | None = None,
    b_scale: Array | None = None,
    to: FormatLike = "f32",
    threads: int | None = None,
) -> Array:
    """Return how far each element of a kernel's result can be from the exact product, in f32.

    The kernel uses `unit` and rounds to `to`. `order` is "any", or "ascending" if it is known to go
    up K. Pass the result as `bound` to `compare` or `assert_close`.
    """
    if order not in ORDERS:
        raise ValueError(f"unknown order {order!r}; expected {' or '.join(ORDERS)}")
    tensors = {"acc": acc, "a_scale": a_scale, "b_scale": b_scale}
    options = c_matmul_options(unit, accumulator, {"threads": threads}, **tensors)
    operands = c_tensor(a), c_tensor(b)
    bound = _describe_result("f32", *operands)
    parts = _tensor.allocate(bound, operands[0])
    library = _arrays.library_for(*operands, *options.tensors)
    library.matmul_bound(bound, *operands, ORDERS[order], find_format(to).format, options)
    return _arrays.deliver(parts["data"], _tensor.kin_of(a), "f32")
