"""`narrowfp view`, `dump` and `explain`, for data that travels as plain integers."""

import ctypes
import os
import re
from pathlib import Path

import gdb

from . import _capi
from .arguments import SOURCE_HELP, Arguments
from .explanation import explain
from .library import Tensor, files, matrix_text

VIEW_ROWS = 16
VIEW_COLUMNS = 32
WIDTH_WITHOUT_TERMINAL = 100
FILE_AND_REST = re.compile(r"""(?:"([^"]+)"|'([^']+)'|(\S+))\s+(?!--[a-z])(\S.*)""")


class TensorCommand(gdb.Command):
    def __init__(self, name: str) -> None:
        self.__doc__ = f"{self.__doc__}\n{SOURCE_HELP}"
        super().__init__(f"narrowfp {name}", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        try:
            gdb.write(self.run(argument).rstrip("\n") + "\n")
        except (gdb.error, _capi.CallError) as error:
            raise gdb.GdbError(str(error)) from None

    def run(self, argument: str) -> str:
        raise NotImplementedError


class View(TensorCommand):
    __doc__ = """Show data as a matrix of numbers.
Usage: narrowfp view EXPR [--format F] [--shape R,C] [--scales EXPR] [--all] [--codes]
       narrowfp view weights --format mxfp4 --shape rows,64 --scales weight_scales

--all leaves out no row or column; --codes shows the codes in hexadecimal."""

    def run(self, argument: str) -> str:
        arguments = Arguments(argument, options=(), flags=("all", "codes"))
        tensor = arguments.tensor()
        options = _capi.PrintOptions(indexes=True, codes="codes" in arguments.given)
        if "all" in arguments.given:
            options.rows = options.columns = options.matrices = _capi.PRINT_ALL
        else:
            options.rows, options.columns = VIEW_ROWS, VIEW_COLUMNS
            options.line_width = gdb.parameter("width") or WIDTH_WITHOUT_TERMINAL
        return f"{tensor}\n{matrix_text(tensor, options)}"


class Dump(TensorCommand):
    __doc__ = """Save data in a file, for the shell's `narrowfp compare`.
Usage: narrowfp dump FILE EXPR [--format F] [--shape R,C] [--scales EXPR] [--name NAME]
       narrowfp dump out.safetensors out --format bf16 --shape m,n

FILE is safetensors, unless it ends in .npy, .npz, .bin, .raw, .txt or .csv.
--name names the tensor in it; the default is "tensor"."""

    def run(self, argument: str) -> str:
        self.dont_repeat()
        found = FILE_AND_REST.fullmatch(argument.strip())
        if not found:
            raise gdb.GdbError("expected a file and an expression: narrowfp dump FILE EXPR ...")
        path = Path(found[1] or found[2] or found[3]).expanduser()
        arguments = Arguments(found[4], options=("name",), flags=())
        tensor = arguments.tensor()
        name = ctypes.c_char_p(arguments.given.get("name", "tensor").encode())
        files().save(os.fsencode(path), name, tensor.c, 1)
        return f"Saved {tensor} in {path}."


def flat_index(at: list[int], tensor: Tensor) -> int:
    shape = tensor.shape if len(at) > 1 else [tensor.size.elements]
    if len(at) != len(shape) or any(i >= extent for i, extent in zip(at, shape, strict=True)):
        raise gdb.GdbError(f"{tensor} has no element {at}")
    index = 0
    for i, extent in zip(at, shape, strict=True):
        index = index * extent + i
    return index


class Explain(TensorCommand):
    __doc__ = """Show one value's sign, exponent, fraction and scale.
Usage: narrowfp explain EXPR [--format F] [--shape R,C] [--scales EXPR] [--at I,J]
       narrowfp explain 0x7e --format e4m3

--at picks an element by its indexes, or by one flat index; the default is the first."""

    def run(self, argument: str) -> str:
        arguments = Arguments(argument, options=("at",), flags=())
        at = arguments.counts("at") or [0]
        tensor = arguments.tensor(pointer_count=at[0] + 1 if len(at) == 1 else None)
        text = explain(tensor, flat_index(at, tensor))
        return text if tensor.size.elements == 1 else f"element   {at} of {tensor}\n{text}"


def register() -> None:
    View("view")
    Dump("dump")
    Explain("explain")
