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


def test_a_failed_launch_leaves_nothing_behind(compiled, run):
    done = run(compiled(PROGRAMS / "waves.hip", "-O2", "-lmpfr"), "fail first")
    assert "the kernel trapped" in done.stderr
    assert_passes(done)


def test_execution_contexts(compiled, run):
    done = run(compiled(PROGRAMS / "contexts.hip", "-O0"))
    assert "kernel note_thread: its stream's context does not exist" in done.stderr
    assert_passes(done)


def test_diverged_lanes_are_followed_into_function_objects(hipcc, run, tmp_path):
    source = PROGRAMS / "objects.hip"
    lines = source.read_text().splitlines()
    for kind in ("OPERATOR", "NAMED", "UNNAMED"):
        [line] = [n for n, text in enumerate(lines, 1) if text.endswith(f"// {kind}")]
        note = hipcc("-O2", f"-D{kind}", source, "-o", tmp_path / kind).stderr
        assert note.startswith(f"{source}:{line}: note: building with -O0")
        assert_passes(run(tmp_path / kind))
