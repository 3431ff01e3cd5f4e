"""Fixtures for tests that build programs with narrowfp-hipcc."""

import functools

import commands
import pytest


@pytest.fixture(scope="session")
def run():
    return commands.run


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
