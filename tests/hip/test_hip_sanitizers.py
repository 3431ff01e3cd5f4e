"""AddressSanitizer and ThreadSanitizer, through narrowfp-hipcc."""

from functools import partial

import pytest
from hip_programs import LANE, PROGRAMS, assert_passes, planted_lines
from kernel_cases import check_example


@pytest.mark.parametrize(
    ("sanitizer", "kernel", "cause"),
    [
        ("address", "past_global", "heap-buffer-overflow"),
        ("address", "past_shared", "heap-buffer-overflow"),
        ("thread", "race", "data race"),
    ],
)
def test_sanitizer_finds(compiled, run, sanitizer, kernel, cause):
    done = run(compiled(PROGRAMS / "mistakes.hip", f"-fsanitize={sanitizer}"), kernel, status=None)
    assert done.returncode != 0
    lane = LANE if sanitizer == "address" else "lane "
    for part in [cause, "workgroup (", lane, *planted_lines(kernel)]:
        assert part in done.stderr


@pytest.mark.parametrize("sanitizer", ["address,undefined", "thread"])
def test_sanitizer_is_quiet_on_correct_kernels(compiled, run, sanitizer):
    done = run(compiled(PROGRAMS / "waves.hip", "-O0", f"-fsanitize={sanitizer}"))
    assert_passes(done)
    assert done.stderr == ""


@pytest.mark.parametrize("name", ["reduce", "histogram", "matmul"])
def test_thread_sanitizer_is_quiet_on_examples(compiled, run, root, tmp_path, name):
    program = compiled(root / f"examples/kernels/{name}.hip", "-O1", "-fsanitize=thread")
    check_example(name, partial(run, program), tmp_path)
