"""Random requests get the same bytes, verdicts and errors from the GPU as from the CPU."""

import pytest
from commands import run


@pytest.mark.parametrize(
    ("kind", "count"), [("convert", 12000), ("ties", 2000), ("compare", 1500), ("matmul", 1200)]
)
def test_the_gpu_agrees(gpu, build, kind, count):
    assert run(build / "tests/bin/agree_on_gpu", kind, 0, count).stdout.endswith(" 0 failures\n")
