"""CDNA3's builtins on the CPU, with the lane layout of AMD's matrix instruction calculator."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from narrow_oracle import DTYPES
from product_files import assert_same_bits

SOURCE = Path(__file__).with_name("mfma.hip")
BUILTINS = re.findall(r"X\((\d\w+),", SOURCE.read_text())
TYPES = {"f16": "f16", "bf16": "bf16", "fp8": "e4m3fnuz", "bf8": "e5m2fnuz"}
WAVES = 2


@pytest.fixture(scope="module")
def program(build, tmp_path_factory):
    path = tmp_path_factory.mktemp("mfma") / "mfma"
    flags = ["-O1", "-Wall", "-Wextra", "-Werror"]
    subprocess.run([build / "bin/narrowfp-hipcc", *flags, SOURCE, "-o", path], check=True)
    return path


def run_mfma(program, builtin, a, b, c):
    _, side, depth = a.shape
    each = 8 // a.itemsize
    lanes = np.zeros((WAVES, 64), [("a", a.dtype, each), ("b", b.dtype, each), ("d", "f4", 16)])
    i, k = np.indices((side, depth))
    lanes["a"][:, side * (k // each) + i, k % each] = a
    lanes["b"][:, side * (k // each) + i, k % each] = b
    i, j = np.indices((side, side))
    lane = 16 * (i // 4) + j if side == 16 else 32 * (i // 4 % 2) + j
    place = i % 4 if side == 16 else 4 * (i // 8) + i % 4
    lanes["d"][:, lane, place] = c
    output = subprocess.check_output([program, builtin], input=lanes.tobytes())
    return np.frombuffer(output, lanes.dtype).reshape(lanes.shape)["d"][:, lane, place]


@pytest.mark.parametrize("builtin", BUILTINS)
def test_layout_and_arithmetic(program, multiply, builtin):
    side, _, depth = map(int, re.findall(r"\d+", builtin)[:3])
    names = re.findall("|".join(TYPES), builtin)
    a_type, b_type = DTYPES[TYPES[names[0]]], DTYPES[TYPES[names[-1]]]
    random = np.random.default_rng(1)

    a, b = random.integers(-7, 8, (2, WAVES, side, depth))
    c = random.integers(-99, 100, (WAVES, side, side))
    d = run_mfma(program, builtin, a.astype(a_type), b.astype(b_type), c)
    np.testing.assert_array_equal(d, a @ b.mT + c)

    a, b = random.normal(size=(2, *a.shape)) * 2.0 ** random.integers(-8, 6, (2, *a.shape))
    a, b, c = a.astype(a_type), b.astype(b_type), random.normal(size=c.shape).astype("f4")
    d = run_mfma(program, builtin, a, b, c)
    assert_same_bits(d, multiply(a, b, "cdna3", acc=c))
    assert (d != multiply(a, b, "exact", acc=c)).any()


@pytest.mark.parametrize(
    ("mistake", "message"), [("partial", b"all 64 lanes"), ("broadcast", b"cbsz, abid and blgp")]
)
def test_mistakes_are_named(program, mistake, message):
    command = [program, BUILTINS[0], mistake]
    done = subprocess.run(command, input=bytes(80 * 64 * WAVES), capture_output=True, check=False)
    assert done.returncode == 1
    assert message in done.stderr
    assert b"mfma.hip:" in done.stderr
