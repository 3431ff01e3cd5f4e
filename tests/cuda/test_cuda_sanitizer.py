"""NVIDIA's compute-sanitizer finds nothing wrong in the kernels."""

from concurrent.futures import ThreadPoolExecutor

from commands import run

TOOLS = ("memcheck", "initcheck", "racecheck", "synccheck")
COUNTS = {"convert": 300, "compare": 40, "matmul": 25}


def test_the_sanitizer_is_content(gpu, build):
    program = build / "tests/bin/agree_on_gpu"
    commands = [
        ["compute-sanitizer", "--error-exitcode=1", f"--tool={tool}", program, kind, 0, count]
        for tool in TOOLS
        for kind, count in COUNTS.items()
    ]
    with ThreadPoolExecutor(6) as pool:
        for done in pool.map(lambda command: run(*command), commands):
            assert " 0 failures\n" in done.stdout
            assert "0 errors" in done.stdout
