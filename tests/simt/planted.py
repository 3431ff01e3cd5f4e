"""Builds and runs planted.c, and checks what is said of its mistakes."""

import os
import subprocess
from pathlib import Path

SOURCE = Path(__file__).with_name("planted.c")
CULPRIT = "lane 6 of wave 1, thread [70,0,0]"
REPORTS = {
    "crash": "illegal memory access (address 0x10)",
    "stack": "stack overflow",
    "barriers": "at different barriers",
}


def place_of(mark):
    lines = SOURCE.read_text().splitlines()
    [number] = [n for n, line in enumerate(lines, 1) if line.endswith(f"/* {mark} */")]
    return f"planted.c:{number}"


def compile_against(build, program, compiler, *flags):
    libraries = [f"-L{build}/lib", f"-Wl,-rpath,{build}/lib", "-lnarrowfp-simt"]
    command = [compiler, "-g", *flags, f"-I{build}/include", SOURCE, "-o", program, *libraries]
    subprocess.run(command, check=True)
    return [program]


def run(program, mistake="", **environment):
    return subprocess.run(
        [*program, mistake],
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
        env=os.environ | environment,
    )


def check_correct(program, mistake=""):
    done = run(program, mistake)
    assert (done.returncode, done.stderr) == (0, "")
    # Each of two launches adds every value twice.
    expected = [4 * sum(range(128 * group, 128 * (group + 1))) for group in range(6)]
    assert list(map(float, done.stdout.split())) == expected


def check_report(done, what, mark):
    assert done.returncode != 0
    for part in (what, "kernel reduce, workgroup (5,0,0)", CULPRIT, place_of(mark)):
        assert part in done.stderr


def check_runtime(program):
    check_correct(program)
    for mistake, what in REPORTS.items():
        check_report(run(program, mistake), what, mistake)


def check_address_sanitizer(program):
    check_runtime(program)
    for mistake in ("global", "shared"):
        check_report(run(program, mistake), "heap-buffer-overflow", mistake)


def check_thread_sanitizer(program):
    check_runtime(program)
    for mistake in ("race", "static-race"):
        report = run(program, mistake, TSAN_OPTIONS="halt_on_error=1").stderr
        assert "ThreadSanitizer: data race" in report
        assert place_of(mistake) in report
        assert "'workgroup (" in report
