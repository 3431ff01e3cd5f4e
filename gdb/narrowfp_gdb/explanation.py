"""The text of `narrowfp explain`: one element's fields, and how they come to its value."""

from . import _capi
from .library import Tensor, core, exact_text, format_name

Row = tuple[str, str, str]


def hexadecimal(code: int, info: _capi.FormatInfo) -> str:
    return f"0x{code:0{-(-info.bits // 4)}x}"


def float_fields(code: int, info: _capi.FormatInfo) -> list[Row]:
    bits = f"{code:0{info.bits}b}"
    sign, rest = bits[: info.is_signed], bits[info.is_signed :]
    exponent, fraction = (
        rest[: info.exponent_bits],
        rest[info.exponent_bits :][: info.fraction_bits],
    )

    kind = _capi.Class(core().classify(info.format, code))
    power = significand = ""
    if kind == _capi.Class.NORMAL:
        power = f"2^({int(exponent, 2)} - {info.bias}) = 2^{int(exponent, 2) - info.bias}"
    elif kind == _capi.Class.SUBNORMAL:
        power = f"2^(1 - {info.bias}) = 2^{1 - info.bias}"
    if power and fraction:
        lead = int(kind == _capi.Class.NORMAL)
        numerator, steps = int(fraction, 2), 2 ** len(fraction)
        significand = f"{lead} + {numerator}/{steps} = {lead + numerator / steps!r}"

    rows = [
        ("code", hexadecimal(code, info), f"{info.name.decode()}, {kind.name.lower()}"),
        ("sign", sign, "-" if sign == "1" else "+"),
        ("exponent", exponent, power),
        ("fraction", fraction, significand),
    ]
    return [row for row in rows if row[1]]


def explain(tensor: Tensor, index: int) -> str:
    element = tensor.element(index)
    info = core().describe(tensor.format.element)
    if info.kind == _capi.Kind.FLOAT:
        rows = float_fields(element.code, info)
    else:
        rows = [("code", hexadecimal(element.code, info), info.name.decode())]

    value = repr(element.value)
    if tensor.format.kind == _capi.Kind.BLOCK:
        scale = core().describe(tensor.format.scale)
        meaning = f"{format_name(scale.format)}, {element.scale!r}"
        if tensor.c.global_scale:
            alone = core().decode(scale.format, element.scale_code)
            operator = "/" if tensor.c.global_divides else "*"
            meaning = f"{format_name(scale.format)}, {alone!r} {operator} {tensor.c.global_scale!r}"
            meaning += f" = {element.scale!r}"
        rows.append(("scale", hexadecimal(element.scale_code, scale), meaning))
        value += f" = {element.unscaled!r} * {element.scale!r}"
    elif tensor.format.kind == _capi.Kind.INTEGER:
        value = exact_text(info.format, element.code)

    width = max(len(bits) for _, bits, _ in rows)
    lines = [f"{name:10}{bits:{width}}  {meaning}".rstrip() for name, bits, meaning in rows]
    return "\n".join([*lines, f"{'value':10}{value}"])
