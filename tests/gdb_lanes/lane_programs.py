"""The programs that the lane tests debug, and how to find their marked lines."""

import functools
import re
import subprocess
import tempfile
from pathlib import Path

from gdb_driver import run_gdb

HERE = Path(__file__).parent


def line_of(mark, source="lanes.c"):
    lines = (HERE / source).read_text().splitlines()
    pattern = re.compile(rf"(/\*|//) {re.escape(mark)}( \*/)?$")
    [number] = [n for n, line in enumerate(lines, 1) if pattern.search(line)]
    return number


def value(output):
    """What `print` showed."""
    return output.split(" = ", 1)[1]


def stop(output):
    """The thread position that a stop announces, and the last source line that it shows."""
    position = re.findall(r"AMDGPU Lane \S+ (\(\S+\)\[\S+\])\)\]", output)
    return position[-1] if position else None, int(re.findall(r"^(\d+)\t", output, re.M)[-1])


@functools.cache
def c_program(build, optimisation="-O0"):
    program = Path(scratch().name) / f"lanes{optimisation}"
    libraries = [f"-L{build}/lib", f"-Wl,-rpath,{build}/lib", "-lnarrowfp-simt"]
    flags = ["-g", optimisation, f"-I{build}/include"]
    subprocess.run(["gcc", *flags, "lanes.c", "-o", program, *libraries], check=True, cwd=HERE)
    return program


@functools.cache
def scratch():
    return tempfile.TemporaryDirectory()


def debug(build, commands, kernel="", optimisation="-O0", **options):
    """Run GDB on lanes.c, and return a list of each command's output."""
    return run_gdb(build, ["--args", c_program(build, optimisation), kernel], commands, **options)
