"""A program built against a release keeps working: surface.txt lists what has been promised.

A line that goes missing breaks that promise. A new one must be added on purpose, which running this
test with NARROWFP_EXTEND_SURFACE=1 does.
"""

import os
import platform
import re
from pathlib import Path

import pytest
from commands import run

HERE = Path(__file__).parent
PROMISED = HERE / "surface.txt"
# Ours, and HIP's.
OUR_NAMES = re.compile(r"nfp_|(_*|make_)hip|(blockDim|blockIdx|gridDim|threadIdx|warpSize)$")


def exported_symbols(build):
    for library in build.glob("lib/libnarrowfp*.so"):
        for symbol in run("nm", "-Dj", "--defined-only", library).stdout.split():
            yield f"symbol {library.stem} {symbol}"


def declarations(root, folder):
    includes = [f"#include <narrowfp/{path.name}>" for path in root.glob("include/narrowfp/*.h")]
    source = "\n".join([*includes, "int main(void) {}"])
    flags = ["-g", "-fno-eliminate-unused-debug-types", "-aux-info", "functions"]
    run("gcc", *flags, f"-I{root}/include", "-xc", "-", cwd=folder, stdin_text=source)
    for prototype in re.findall(
        r"\*/ extern (.*\bnfp_\w+ \(.*);", (folder / "functions").read_text()
    ):
        yield f"function {prototype}"
    script = HERE / "list_types.py"
    yield from run("gdb", "-nx", "-batch", "-x", script, folder / "a.out").stdout.splitlines()


@pytest.fixture(scope="module")
def surface(root, build, tmp_path_factory):
    if platform.machine() != "x86_64":
        pytest.skip("the list was made on x86-64")
    found = {*exported_symbols(build), *declarations(root, tmp_path_factory.mktemp("surface"))}
    if os.environ.get("NARROWFP_EXTEND_SURFACE"):
        PROMISED.write_text("".join(f"{line}\n" for line in sorted(found | promised())))
    return found


def promised():
    return set(PROMISED.read_text().splitlines())


def test_nothing_promised_is_gone_or_changed(surface, build):
    libraries = {library.stem for library in build.glob("lib/libnarrowfp*.so")}
    left_out = {
        line for line in promised() if re.match("symbol", line) and line.split()[1] not in libraries
    }
    assert sorted(promised() - left_out - surface) == []


def test_nothing_is_promised_by_accident(surface):
    assert sorted(surface - promised()) == []


def test_only_our_names_and_hips_are_exported(surface):
    symbols = [line.split()[2] for line in surface if line.startswith("symbol")]
    assert [name for name in symbols if not OUR_NAMES.match(name)] == []
