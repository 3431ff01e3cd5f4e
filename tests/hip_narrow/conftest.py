"""The driver under test: CMake's, or with NARROWFP_CXX one that compiler optimises."""

import functools
import os
import subprocess
from pathlib import Path

import pytest
from narrow_driver import call


@pytest.fixture(scope="session")
def hip(build, root, tmp_path_factory):
    program = build / "tests/bin/hip_narrow_driver"
    if compiler := os.environ.get("NARROWFP_CXX"):
        program = tmp_path_factory.mktemp("driver") / "driver"
        source = Path(__file__).with_name("hip_driver.cpp")
        flags = ["-std=c++17", "-O1", "-Wall", "-Wextra", "-Werror", f"-I{build}/include"]
        flags.append(f"-I{build}/share/narrowfp/include")
        libraries = [f"-L{build}/lib", f"-Wl,-rpath,{build}/lib", "-lnarrowfp"]
        subprocess.run([compiler, *flags, source, "-o", program, *libraries], check=True)
    return functools.partial(call, program)
