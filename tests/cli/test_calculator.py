"""formats, encode, decode and fma, and what all commands have in common."""

import re
import subprocess
from fractions import Fraction
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from narrow_oracle import DTYPES, assert_same, bits_of, widen
from numpy_tensors import grid, rounded

NARROW = [name for name in DTYPES if bits_of(name) <= 8]


def values(answer):
    return np.array([float(row["value"]) for row in answer["codes"]])


@pytest.mark.parametrize("name", NARROW)
def test_every_code_is_listed_and_decoded_as_ml_dtypes_has_it(ask, name):
    codes = np.arange(2 ** bits_of(name), dtype=np.uint8)
    expected = widen(codes.view(DTYPES[name]))
    listing = ask("formats", name)
    assert_same(values(listing), expected)
    assert ask("decode", name, *codes)["codes"] == listing["codes"]
    for row, value in zip(listing["codes"], expected, strict=True):
        assert int(row["fields"].replace(" ", ""), 2) == int(row["code"], 16)
        assert not np.isfinite(value) or Fraction(row["exact"]) == Fraction(value)


def test_limits_are_those_of_ml_dtypes(ask):
    formats = {row["format"]: row for row in ask("formats")["formats"]}
    for name, dtype in DTYPES.items():
        limits = ml_dtypes.finfo(dtype)
        assert formats[name]["largest"] == float(limits.max)
        assert formats[name]["smallest_normal"] == float(limits.smallest_normal)


@pytest.mark.parametrize(
    "rounding", ["nearest-even", "nearest-away", "nearest-zero", "zero", "down"]
)
def test_encode_rounds_each_tie_and_its_neighbours(ask, rounding):
    ties = (grid("e4m3")[1:] + grid("e4m3")[:-1]) / 2
    x = np.concatenate([ties, -ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    answer = ask("encode", "e4m3", "--rounding", rounding, *(value.hex() for value in x))
    assert_same(values(answer), rounded(x, "e4m3", rounding))


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("encode e2m1 2.50000000000000000000000000001", "0x5"),  # A double would make it a tie.
        ("encode e4m3 465", "0x7E"),
        ("encode e4m3 465 --overflow special", "0x7F"),
        ("encode FLOAT8_E4M3FN 465 --like ml_dtypes", "0x7F"),
        ("encode f16 -inf", "0xFC00"),
        ("encode e5m2 -0", "0x80"),
        ("decode e4m3 010", "0x0A"),
        ("decode e2m1 0b1101", "0xD"),
        ("fma bf16 1.0078125 1.0078125 -1.015625", "0x3880"),  # 2^-14; unfused, it would be 0.
        ("fma e4m3 1.125 1.125 0 --rounding up", "0x3B"),
    ],
)
def test_known_answers(ask, arguments, code):
    assert ask(*arguments.split())["codes"][-1]["code"] == code


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("encode e9m9 1", "e9m9"),
        ("encode mxfp4 1", "its elements are e2m1"),
        ("encode e4m3 1 1,5", "1,5"),
        ("encode e2m1 nan", "NaN"),
        ("encode e4m3 1 --rounding sideways", "nearest-even"),
        ("encode e4m3 1 --rounding", "needs a value"),
        ("encode e4m3 1 --colour", "is not an option"),
        ("decode e2m1 16", "too large for the 4 bits"),
        ("decode e2m1 0011", "write 0b0011"),
        ("decode e4m3 00111000", "write 0b00111000"),
        ("decode e4m3 7E", "write one as 0x7E"),
        ("fma f16 1 2", "too few operands"),
        ("quantise", "no command 'quantise'"),
    ],
)
def test_bad_usage_is_named(narrowfp_cli, arguments, reason):
    done = narrowfp_cli(*arguments.split(), status=2)
    assert reason in done.stderr
    assert done.stdout == ""


def test_every_command_has_help_with_examples(narrowfp_cli):
    listing = narrowfp_cli("--help").stdout.split("Commands:")[1].split("\n\n")[0]
    commands = re.findall(r"^  (\w+)", listing, re.MULTILINE)
    assert {"formats", "inspect", "compare"} <= set(commands)
    for command in commands:
        assert f"Examples:\n  narrowfp {command}" in narrowfp_cli(command, "--help").stdout


def test_output_that_cannot_be_written_is_an_error(build):
    with Path("/dev/full").open("w") as full:
        command = [build / "bin/narrowfp", "formats"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 2
    assert "No space left" in done.stderr
