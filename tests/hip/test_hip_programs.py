"""The self-checking programs in programs/, at both wave sizes."""

import pytest
from hip_programs import PROGRAMS, assert_passes


@pytest.mark.parametrize(
    ("name", "level"),
    [("syntax", "-O2"), ("waves", "-O2"), ("waves", "-O0"), ("host", "-O0"), ("math", "-O0")],
)
def test_program(compiled, run, name, level):
    program = compiled(PROGRAMS / f"{name}.hip", level, "-lmpfr")
    for size in (64, 32):
        assert_passes(run(program, NARROWFP_WAVE_SIZE=size))
