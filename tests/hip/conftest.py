"""Fixtures for tests that build programs with narrowfp-hipcc."""

import functools
import os
import subprocess

import pytest


@pytest.fixture(scope="session")
def run():
    """Run a command with extra environment variables, and check its status unless that is None."""

    def run(*command, status=0, cwd=None, **variables):
        environment = os.environ | {name: str(value) for name, value in variables.items()}
        done = subprocess.run(
            list(map(str, command)),
            capture_output=True,
            text=True,
            check=False,
            cwd=cwd,
            env=environment,
            timeout=600,
        )
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def hipcc(run, build):
    """Run narrowfp-hipcc, with the compiler that NARROWFP_CXX names."""
    return lambda *arguments, **options: run(build / "bin/narrowfp-hipcc", *arguments, **options)


@pytest.fixture(scope="session")
def compiled(hipcc, tmp_path_factory):
    """Return the program that a source and some flags give. It must build without a warning."""

    @functools.cache
    def compiled(source, *flags):
        program = tmp_path_factory.mktemp(source.stem) / source.stem
        assert hipcc("-Wall", "-Wextra", source, *flags, "-o", program).stderr == ""
        return program

    return compiled
