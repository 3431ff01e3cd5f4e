"""CUDA programs of our own, and a way to stop in them under cuda-gdb."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from gdb_driver import run_gdb

FOLDER = Path(__file__).parent


def find(program):
    from_conda = Path(os.environ.get("CONDA_ENVS", ""), program, "bin")
    if found := shutil.which(program) or shutil.which(program, path=from_conda):
        return found
    give_up = pytest.fail if os.environ.get("NARROWFP_NEEDS_GPU") else pytest.skip
    return give_up(f"{program} is not installed")


@pytest.fixture(scope="session")
def line():
    """The place of the comment `// Stop: NAME` in a source file."""

    def place(source, name):
        lines = (FOLDER / source).read_text().splitlines()
        (number,) = (n for n, text in enumerate(lines, 1) if text.endswith(f"// Stop: {name}"))
        return f"{source}:{number}"

    return place


@pytest.fixture(scope="session")
def cuda_program(tmp_path_factory):
    nvcc = find("nvcc")

    @functools.cache
    def compiled(source):
        program = tmp_path_factory.mktemp("cuda") / Path(source).stem
        command = [nvcc, "-g", "-G", "-w", "-arch=native", FOLDER / source, "-o", program]
        subprocess.run(command, check=True)
        return program

    return compiled


@pytest.fixture(scope="session")
def cuda_gdb_program():
    return find("cuda-gdb")


@pytest.fixture(scope="session")
def cuda_gdb(build, cuda_gdb_program, cuda_program):
    """Run commands on a program under cuda-gdb, and return what each printed."""

    def run(source, commands, **options):
        arguments = ["--debugger", cuda_gdb_program, cuda_program(source)]
        return run_gdb(build, arguments, commands, **options)

    return run
