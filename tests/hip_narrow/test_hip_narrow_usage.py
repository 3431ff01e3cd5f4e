"""Programs that use the narrow headers compile without a warning, and compute what they should."""

import subprocess
from pathlib import Path

import pytest

STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Werror"]


@pytest.fixture
def hipcc(build):
    return build / "bin/narrowfp-hipcc"


def test_usage(hipcc, tmp_path):
    source = Path(__file__).with_name("usage.hip")
    subprocess.run([hipcc, *STRICT, source, "-o", tmp_path / "usage"], check=True)
    subprocess.run([tmp_path / "usage"], check=True)


def test_a_program_may_bring_its_own_half_operators_as_pytorch_does(hipcc, tmp_path):
    (tmp_path / "own.cpp").write_text("""
        #include <hip/hip_ext_ocp.h>
        #include <hip/hip_fp4.h>
        static_assert(!std::is_convertible_v<float, __half>);
        int operator+(const __half &, const __half &) { return 0; }
    """)
    macros = ["-D__HIP_NO_HALF_OPERATORS__", "-D__HIP_NO_HALF_CONVERSIONS__"]
    subprocess.run([hipcc, *STRICT, *macros, "-c", "own.cpp"], cwd=tmp_path, check=True)
