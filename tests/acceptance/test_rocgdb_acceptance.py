"""ROCgdb's own tests, unchanged, under DejaGnu and the test library of Debian's gdb-source."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from gdb_driver import debugger

GDB_SOURCE = Path("/usr/src/gdb.tar.xz")


@pytest.fixture(scope="module")
def testsuite(shared, build):
    """A folder laid out as GDB's test suite. Unpacking takes seconds, so it is kept."""
    folder = build / "tests/acceptance/testsuite"
    if not (folder / "config/unix.exp").exists() or not (folder / "lib/gdb.exp").exists():
        folder.mkdir(parents=True, exist_ok=True)
        members = ["*/gdb/testsuite/lib", "*/gdb/testsuite/config/unix.exp"]
        command = ["tar", "-xf", GDB_SOURCE, "--transform=s,.*/testsuite/,,", "--wildcards"]
        subprocess.run([*command, *members], cwd=folder, check=True)
    shutil.copy(Path(__file__).with_name("rocm.exp"), folder / "lib")
    shutil.rmtree(folder / "gdb.rocm", ignore_errors=True)
    (folder / "gdb.rocm").mkdir()
    for file in (shared / "acceptance").iterdir():
        shutil.copyfile(file, folder / "gdb.rocm" / file.name)
    return folder


def outcomes(testsuite, build, tmp_path, script, dialect):
    """Run one script, and return its lines for each outcome: PASS, FAIL, ERROR and so on."""
    done = subprocess.run(
        [
            *("runtest", "--tool", "gdb", "--srcdir", testsuite, f"gdb.rocm/{script}"),
            f"GDB={build}/bin/narrowfp-gdb",
            f"GDBFLAGS=--dialect {dialect} --debugger {debugger()}",
            f"HIPCC={build}/bin/narrowfp-hipcc",
        ],
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (tmp_path / "gdb.sum").exists(), done.stdout + done.stderr
    found = {}
    for outcome, line in re.findall(r"^([A-Z]+): (.*)", (tmp_path / "gdb.sum").read_text(), re.M):
        found.setdefault(outcome, []).append(line)
    return found


@pytest.mark.parametrize(
    ("script", "passes"), [("ocp_mx.exp", 256), ("convenience_variables.exp", 8)]
)
def test_every_check_passes(testsuite, build, tmp_path, script, passes):
    found = outcomes(testsuite, build, tmp_path, script, "rocgdb")
    passed = found.pop("PASS", [])
    assert not found, f"see {tmp_path}/gdb.log"
    assert len(passed) == passes
