"""The debugger sessions in the manual. A page's `gdb` blocks are one session on the tutorial."""

import re
import subprocess

import pytest
from gdb_driver import run_gdb

BLOCK = re.compile(r"^```gdb\n(.*?)^```$", re.MULTILINE | re.DOTALL)
EXCHANGE = re.compile(r"^\(gdb\) (.*)\n((?:(?!\(gdb\) ).*\n)*)", re.MULTILINE)
# What depends on the compiler or on GDB's release: addresses, frame numbers, parameter types.
INCIDENTAL = re.compile(
    r"^.*libthread_db.*$|0x([0-9a-f]+|\.\.\.)( in )?|^#\d+|(?<=\w)\([^()]*\)(?= \()", re.MULTILINE
)


def essence(output):
    return INCIDENTAL.sub(" ", output).split()


@pytest.fixture(scope="module")
def program(root, build, tmp_path_factory):
    path = tmp_path_factory.mktemp("tutorial") / "mxfp8"
    command = [build / "bin/narrowfp-hipcc", "-g", "examples/tutorial/mxfp8.hip", "-o", path]
    subprocess.run(command, check=True, cwd=root)
    return path


@pytest.mark.parametrize("page", ["tutorial.md", "lanes.md"])
def test_session(root, build, program, page):
    exchanges = EXCHANGE.findall("".join(BLOCK.findall((root / "docs" / page).read_text())))
    assert exchanges
    outputs = run_gdb(build, [program], [command for command, _ in exchanges])
    for (command, shown), output in zip(exchanges, outputs, strict=True):
        assert essence(output) == essence(shown), command
