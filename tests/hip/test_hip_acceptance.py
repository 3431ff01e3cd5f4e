"""A test from HIP's own suite, unchanged."""


def test_fma_passes_its_100_assertions(hipcc, run, root, shared, tmp_path):
    source, program = shared / "acceptance/hipTestFMA.cpp", tmp_path / "fma"
    hipcc("-O1", "-g0", "-I", root / "tests/hip/catch", source, "-lCatch2WithMain", "-o", program)
    assert "All tests passed (100 assertions in 1 test case)" in run(program).stdout
