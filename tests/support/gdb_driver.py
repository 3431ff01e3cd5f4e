"""Runs narrowfp-gdb on a script, for the tests of the debugger.

NARROWFP_TEST_GDB names the debugger to test; by default it is `gdb`.
"""

import os
import subprocess

MARK = "<<<next command>>>"
PYTHON_FAULTS = ("Traceback", "Python Exception", "Error occurred in Python")


def debugger():
    return os.environ.get("NARROWFP_TEST_GDB", "gdb")


def gdb_command(build, *arguments):
    """The command line of narrowfp-gdb, untouched by the user's own settings."""
    quiet = ["-nx", "-q", "-iex", "set debuginfod enabled off"]
    quiet += ["-iex", "set debug-file-directory"]  # Reading libc's takes half a second.
    return [build / "bin/narrowfp-gdb", "--debugger", debugger(), *quiet, *map(str, arguments)]


def run_gdb(build, arguments, commands, *, python_may_fail=False, timeout=300, **options):
    """Run `narrowfp-gdb ARGUMENTS...` and return what each command printed, errors included.

    A command that fails does not stop the rest. `options` go to subprocess.run.
    """
    script = [part for command in commands for part in ("-ex", rf"echo {MARK}\n", "-ex", command)]
    done = subprocess.run(
        gdb_command(build, "-batch", *script, "-ex", rf"echo {MARK}\n", *arguments),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="backslashreplace",
        timeout=timeout,
        check=False,
        **options,
    )
    outputs = [output.strip("\n") for output in done.stdout.split(MARK + "\n")]
    assert len(outputs) == len(commands) + 2, done.stdout
    if not python_may_fail:
        assert not any(fault in done.stdout for fault in PYTHON_FAULTS), done.stdout
    return outputs[1:-1]
