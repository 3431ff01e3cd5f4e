"""Running other programs from a test."""

import os
import subprocess


def run(*command, status=0, cwd=None, stdin_text=None, timeout=900, **variables):
    """Run a command with extra environment variables, and check its status unless that is None."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        list(map(str, command)),
        input=stdin_text,
        capture_output=True,
        text=True,
        check=False,
        cwd=cwd,
        env=environment,
        timeout=timeout,
    )
    assert status in (None, done.returncode), done.stdout + done.stderr
    return done
