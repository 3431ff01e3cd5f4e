"""Shows that types print as ml_dtypes decodes their bytes, by casting one buffer to each."""

import re
import subprocess
from typing import NamedTuple

import numpy as np
from gdb_driver import run_gdb
from narrow_oracle import assert_same, decode

EVERY_BYTE = np.random.default_rng(1).permutation(256).astype(np.uint8)
BYTES = np.concatenate([EVERY_BYTE, np.random.default_rng(2).integers(0, 256, 256, np.uint8)])
NO_LIMITS = ["set print elements unlimited", "set print repeats unlimited"]
NUMBER = re.compile(r"-?(?:\d[\d.]*(?:e[-+]\d+)?|inf|nan)")


class Case(NamedTuple):
    type: str
    format: str
    size: int = 1
    packed: bool = False
    used: int = 0  # Bytes, where the rest is padding.


def families(prefix, **formats):
    """A vendor's scalar, x2 and x4 types: families("__nv_fp8", e4m3="e4m3")."""
    for suffix, name in formats.items():
        halved = name == "e2m1"
        yield Case(f"{prefix}_{suffix}", name)
        yield Case(f"{prefix}x2_{suffix}", name, 2 >> halved, packed=halved)
        yield Case(f"{prefix}x4_{suffix}", name, 4 >> halved, packed=halved)


def numbers_in(output):
    """The numbers after GDB's `$1 = `."""
    return np.array([float(number) for number in NUMBER.findall(output.split(" = ", 1)[1])])


def compile_cases(compiler, folder, prelude, cases, *flags):
    """Build a program in which `objects_K` is BYTES as an array of case K's type."""
    lines = [prelude, f"alignas(64) unsigned char bytes[] = {{{', '.join(map(str, BYTES))}}};"]
    for k, case in enumerate(cases):
        lines.append(f"static_assert(sizeof({case.type}) == {case.size});")
        lines.append(f"{case.type} *objects_{k} = reinterpret_cast<{case.type} *>(bytes);")
    (folder / "types.cpp").write_text("\n".join([*lines, "int main() {}\n"]))
    command = [compiler, "-std=c++17", "-g", *flags, "types.cpp", "-o", "types"]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "types"


def check_cases(build, program, cases):
    counts = [max(256 // case.size, 4) for case in cases]
    commands = [f"print *objects_{k}@{count}" for k, count in enumerate(counts)]
    outputs = run_gdb(build, [program], [*NO_LIMITS, "break main", "run", *commands])[-len(cases) :]
    for case, count, output in zip(cases, counts, outputs, strict=True):
        objects = BYTES[: count * case.size].reshape(count, -1)[:, : case.used or None]
        expected = decode(objects, case.format, case.packed).ravel()
        assert_same(numbers_in(output), expected, f"{case.type}: {output[:200]}")
