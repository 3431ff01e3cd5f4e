"""One stopped program for the debugger's tests to look at."""

import subprocess
from pathlib import Path

import pytest
from gdb_driver import run_gdb

STOP = ["break stop_here", "run", "up"]


@pytest.fixture(scope="session")
def compile_values(build, tmp_path_factory):
    def compile_with(*flags):
        program = tmp_path_factory.mktemp("values") / "values"
        source = Path(__file__).with_name("values.hip")
        command = [build / "bin/narrowfp-hipcc", "-g", *flags, source, "-o", program]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert (done.returncode, done.stderr) == (0, "")
        return program

    return compile_with


@pytest.fixture(scope="session")
def values(compile_values):
    return compile_values()


@pytest.fixture(scope="session")
def debug(build, values):
    """Run commands in values.hip's `main`, and return what each printed."""

    def run(commands, *arguments, **options):
        return run_gdb(build, [*arguments, values], [*STOP, *commands], **options)[len(STOP) :]

    return run


@pytest.fixture(scope="session")
def check_prints(debug):
    """Check what `print` shows of each expression."""

    def check(expected, *arguments):
        outputs = debug([f"print {expression}" for expression in expected], *arguments)
        shown = [text.split(" = ", 1)[1] if text.startswith("$") else text for text in outputs]
        assert dict(zip(expected, shown, strict=True)) == expected

    return check
