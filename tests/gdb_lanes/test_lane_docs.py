"""The debugger sessions in the manual. A page's `gdb` blocks are one session on the tutorial."""

import re
import subprocess

import pytest
from gdb_driver import run_gdb

BLOCK = re.compile(r"^```gdb\n(.*?)^```$", re.MULTILINE | re.DOTALL)
EXCHANGE = re.compile(r"^\(gdb\) (.*)\n((?:(?!\(gdb\) ).*\n)*)", re.MULTILINE)
THREAD_LIBRARY = re.compile(r"^.*libthread_db.*\n", re.MULTILINE)


def essence(output):
    """The words, with addresses and frame numbers left out, since those depend on the compiler."""
    return re.sub(
        r"(0x[0-9a-f]+|0x\.\.\.)( in )?|#\d+", " ", THREAD_LIBRARY.sub("", output)
    ).split()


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
