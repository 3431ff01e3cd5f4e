"""The arguments that `narrowfp view`, `dump` and `explain` share: EXPR [--OPTION [VALUE]]..."""

import re
from collections.abc import Collection
from ctypes import c_float

import gdb

from . import _capi
from .known_types import number_of
from .library import Tensor, core
from .sources import Request, Source, read_tensor

SOURCE_OPTIONS = ("format", "shape", "scales", "scale-layout", "global-scale", "global-divisor")
SOURCE_FLAGS = ("column-blocks", "unpacked")
SOURCE_HELP = """
EXPR is a pointer, an array, a std::vector, a register, an nfp_tensor or any other value.
Its type gives the defaults; the values of these options may be expressions too.
  --format F           e4m3, bf16, e2m1, mxfp4, nvfp4, ...; the shell's `narrowfp formats` lists all
  --shape R,C          in elements, with any number of dimensions
  --scales EXPR        a block format's scales; an __amd_scale_t is read as HIP reads it
  --scale-layout L     row-major (default), nvidia or amd
  --global-scale X     nvfp4's multiplier; or --global-divisor X
  --column-blocks      blocks run down the columns
  --unpacked           each code of under 8 bits has a byte to itself"""

# A value runs to the next option, so that an expression needs no quotes.
OPTION = re.compile(r"(?:^|\s)--([a-z][a-z-]*)(?:=|(?=\s|$))")
DECIMAL = re.compile(r"[-+]?(\d+\.\d*|\.\d+|\d+(?=e))(e[-+]?\d+)?f?", re.IGNORECASE)


def split_at_commas(text: str) -> list[str]:
    """Split at the commas that are outside all brackets."""
    parts = [""]
    depth = 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return parts


class Arguments:
    def __init__(self, text: str, options: Collection[str], flags: Collection[str]) -> None:
        first, *rest = (part.strip() for part in OPTION.split(text))
        self.expression = first
        self.given = dict(zip(rest[::2], rest[1::2], strict=True))
        options, flags = (*SOURCE_OPTIONS, *options), (*SOURCE_FLAGS, *flags)
        for name, value in self.given.items():
            if name not in options and name not in flags:
                known = ", ".join(f"--{each}" for each in (*options, *flags))
                raise gdb.GdbError(f"unknown option --{name}; expected {known}")
            if rest[::2].count(name) > 1:
                raise gdb.GdbError(f"--{name} is given twice")
            if name in options and not value:
                raise gdb.GdbError(f"--{name} needs a value")
            if name in flags and value:
                raise gdb.GdbError(f'--{name} takes no value, but "{value}" follows it')
        if not self.expression:
            raise gdb.GdbError("expected an expression, before any options")

    def counts(self, name: str) -> list[int] | None:
        """Evaluate an option such as --shape rows,64."""
        if name not in self.given:
            return None
        text = re.sub(r"^\[(.*)\]$", r"\1", self.given[name])
        parts = split_at_commas(text)
        complaint = f"--{name} {text}: expected whole numbers from 0, with commas"
        try:
            counts = [number_of(gdb.parse_and_eval(part)) for part in parts if part.strip()]
        except gdb.error as error:
            raise gdb.GdbError(f"{complaint}. {error}") from None
        if len(counts) != len(parts) or not all(0 <= n < 2**53 and n % 1 == 0 for n in counts):
            raise gdb.GdbError(complaint)
        return [int(count) for count in counts]

    def layout(self) -> dict[str, float]:
        given = self.given
        layout: dict[str, float] = {
            flag.replace("-", "_"): True for flag in SOURCE_FLAGS if flag in given
        }
        if "scale-layout" in given:
            choice = _capi.Choice.SCALE_LAYOUT
            layout["scale_layout"] = core().find_choice(choice, given["scale-layout"])
        for name in {"global-scale", "global-divisor"} & given.keys():
            if "global_scale" in layout:
                raise gdb.GdbError("give --global-scale or --global-divisor, not both")
            layout["global_scale"] = number_of(gdb.parse_and_eval(given[name]))
            layout["global_divides"] = name == "global-divisor"
            if not c_float(layout["global_scale"]).value:  # The library would take it for 1.
                raise gdb.GdbError(f"--{name} {given[name]} is 0 as an f32")
        return layout

    def tensor(self, pointer_count: int | None = None) -> Tensor:
        given = self.given
        request = Request(None, self.counts("shape"), None, self.layout(), pointer_count)
        if "format" in given:
            request.format = core().find_format(given["format"])
            if DECIMAL.fullmatch(self.expression):
                raise gdb.GdbError(
                    f"{self.expression} is a number, not a code; "
                    f"`shell narrowfp encode {given['format']} {self.expression}` finds its code"
                )
        if "scales" in given:
            request.scales = Source(gdb.parse_and_eval(given["scales"]))
        return read_tensor(gdb.parse_and_eval(self.expression), request)
