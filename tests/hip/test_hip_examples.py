"""The example kernels against outside references."""

from functools import partial

import pytest
from kernel_cases import CASES, check_example


def test_every_example_has_a_case(root):
    assert {path.stem for path in root.glob("examples/kernels/*.hip")} == set(CASES)


@pytest.mark.parametrize("wave_size", [64, 32])
@pytest.mark.parametrize("name", CASES)
def test_example(compiled, run, root, tmp_path, name, wave_size):
    program = compiled(root / f"examples/kernels/{name}.hip", "-O1", "-g0")
    check_example(name, partial(run, program, NARROWFP_WAVE_SIZE=wave_size), tmp_path)
