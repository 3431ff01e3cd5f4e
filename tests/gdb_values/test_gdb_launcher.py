"""narrowfp-gdb's command line, and how the extension loads."""

import os
import shutil
import subprocess

import pytest
from gdb_driver import debugger, run_gdb


def launch(launcher, *arguments):
    return subprocess.run([launcher, *arguments], capture_output=True, text=True, check=False)


@pytest.fixture
def launcher(build):
    return build / "bin/narrowfp-gdb"


@pytest.mark.parametrize(
    ("arguments", "dialect"),
    [([], "default"), (["--dialect", "rocgdb"], "rocgdb"), (["--dialect=rocgdb"], "rocgdb")],
)
def test_dialect_survives_a_second_load(build, arguments, dialect):
    commands = [f"source {build}/share/narrowfp/gdb/load.py", "show narrowfp dialect"]
    assert run_gdb(build, arguments, commands) == ["", f'The dialect is "{dialect}".']


def test_the_programs_own_arguments_are_left_alone(launcher):
    done = launch(launcher, "-q", "--debugger=echo", "--args", "a", "--dialect", "b", "--help")
    assert done.stdout.endswith("load.py -q --args a --dialect b --help\n")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--dialect", "lldb"], 'unknown dialect "lldb"'),
        (["--dialect"], "--dialect needs a value"),
        (["--debugger="], "--debugger needs a value"),
        (["--debugger", "no-such-gdb"], "cannot run no-such-gdb"),
    ],
)
def test_bad_usage_names_the_cause(launcher, arguments, reason):
    done = launch(launcher, *arguments)
    assert done.returncode == 2
    assert reason in done.stderr


def test_a_link_finds_the_extension_and_a_stray_copy_says_what_it_lacks(launcher, tmp_path):
    (tmp_path / "link").symlink_to(launcher)
    assert "Examples:" in launch(tmp_path / "link", "--help").stdout
    assert launch(tmp_path / "link", "-batch", "-ex", "help narrowfp").returncode == 0
    done = launch(shutil.copy(launcher, tmp_path), "-batch")
    assert done.returncode == 2
    assert "share/narrowfp/gdb/load.py: No such file" in done.stderr


def test_one_line_in_a_gdbinit_loads_it_into_any_gdb(build, tmp_path):
    (tmp_path / ".gdbinit").write_text(f"source {build}/share/narrowfp/gdb/load.py\n")
    command = [debugger(), "-batch", "-ex", "narrowfp explain (char)0x7e --format e4m3"]
    at_home = {"PATH": os.environ["PATH"], "HOME": tmp_path}
    done = subprocess.run(command, env=at_home, capture_output=True, text=True, check=True)
    assert (done.stdout.split()[-1], done.stderr) == ("448.0", "")
