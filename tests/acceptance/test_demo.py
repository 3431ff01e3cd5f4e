"""`make demo` and the debugger's manual show what they promise."""

import re
import subprocess

import pytest
from gdb_driver import run_gdb


def test_demo(root, build):
    done = subprocess.run(
        [root / "examples/demo/run", build], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    # Lane 21 of row 2 has elements 170 and 171, which are -22/16 and 15/16, in a block whose
    # largest magnitude is between 2 and 4.
    for line in (
        '"(2,0,0)/0"',
        "21",
        "{x = -1.375, y = 0.9375}",
        "{-3.0, 2.0}",
        "0.5",
        "{-1.5, 1}",
    ):
        assert f" = {line}\n" in done.stdout
    assert "match     512 elements, mxfp4 [8, 64]" in done.stdout


@pytest.mark.parametrize("name", ["README.md", "docs/debugger.md"])
def test_the_manuals_session_is_real(root, build, tmp_path, name):
    page = (root / name).read_text()
    typed = re.findall(r"^\(gdb\) (.*)\n((?:(?!\(gdb\)|```).*\n)*)", page, re.MULTILINE)
    assert len(typed) >= {"README.md": 4}.get(name, 11)
    source = root / "examples/demo/quantise.hip"
    subprocess.run([build / "bin/narrowfp-hipcc", "-g", source], cwd=tmp_path, check=True)
    outputs = run_gdb(build, ["a.out"], [command for command, _ in typed], cwd=tmp_path)
    for (command, shown), output in zip(typed, outputs, strict=True):
        assert shown in ("...\n", output + "\n"), command
