"""Each fault in its smallest case, and in a few seeded trials."""

import json

import numpy as np
import planted
import pytest
from narrow_oracle import DTYPES
from numpy_tensors import Stored, quantize, save


def plain(name, *values):
    return Stored(name, np.array([values], np.float32).astype(DTYPES[name]))


def f32(*values):
    return np.array([values], np.float32)


@pytest.fixture
def diagnose(narrowfp_cli, tmp_path):
    def run(actual, expected, *options):
        files = [save(tmp_path / "a.safetensors", {"x": actual}), tmp_path / "e.safetensors"]
        save(files[1], {"x": expected})
        done = narrowfp_cli("compare", *files, *options, "--json", status=1)
        return json.loads(done.stdout)["tensors"][0]

    return run


SIXES = Stored("nvfp4", plain("e2m1", *[6] * 16).elements, plain("e4m3", 448).elements)
SMALL_CASES = {
    "nibble-order": (plain("e2m1", 1, 0.5), f32(0.5, 1), "0x21"),
    "transposed": (f32(1, 3, 2, 4).reshape(2, 2), f32(1, 2, 3, 4).reshape(2, 2), "exchanged"),
    "scale-reciprocal": (SIXES.but(global_scale=np.float32(3584)), f32(*[0.75] * 16), "global"),
    "constant-factor": (plain("e4m3fnuz", 0.5), plain("e4m3", 1), "FNUZ"),
    "tie-rule": (plain("e2m1", 3), f32(2.5), "away from zero"),
    "truncation": (plain("bf16", 1), np.uint32([[0x3F80FFFF]]).view(np.float32), "toward zero"),
    "double-rounding": (plain("e4m3", 1, 1.125, -1), f32(1.0625001, 1.1, -1.0625001), "f16"),
    "overflow-mode": (plain("e4m3", np.nan), f32(465), "NaN"),
    "flush-to-zero": (plain("e4m3", 0, 1), f32(2**-7, 1), "subnormal"),
    "unwritten": (f32(1, 2, 3, 0, 0), f32(1, 2, 3, 4, 5), "never written"),
}


@pytest.mark.parametrize("fault", SMALL_CASES)
def test_a_small_case(diagnose, fault):
    actual, expected, words = SMALL_CASES[fault]
    (cause,) = diagnose(actual, expected)["causes"]
    assert (cause["id"], cause["share"]) == (fault, 1)
    assert words in cause["finding"] + cause["remedy"]


def test_a_scale_rule_that_leaves_the_values_alone_shows_in_the_bits(diagnose):
    actual = quantize(f32(150), "mxfp8", "ceil")
    (cause,) = diagnose(actual, f32(150), "--scale-rule", "floor", "--bits")["causes"]
    assert cause["id"] == "scale-rule"
    assert "--scale-rule ceil" in cause["finding"]


@pytest.fixture(scope="module")
def matrices():
    """Stand-ins for weights, with their heavy tails."""
    return [(np.random.default_rng(1).standard_t(5, (512, 640)) / 8).astype(DTYPES["bf16"])]


@pytest.mark.parametrize("kind", planted.KINDS)
def test_planted(narrowfp_cli, tmp_path, matrices, kind):
    planted.check(narrowfp_cli, tmp_path, matrices, kind, 30 if kind == "noise" else 6)


def test_the_share_leaves_out_what_the_cause_does_not_reproduce(diagnose, matrices):
    expected = matrices[0][:64, :64].astype(np.float32)
    actual = expected.copy()
    actual[-3:] = 0
    actual[5, ::2] += 1
    row = diagnose(actual, expected)
    assert [(c["id"], c["explained"], c["examined"]) for c in row["causes"]] == [
        ("unwritten", 192, 224)
    ]


@pytest.mark.parametrize(
    ("place", "pattern"),
    [
        (np.s_[:, 31::32], "every 32nd column, from 31"),
        (np.s_[-16:, -32:], "the last 16 rows, from 496; the last 32 columns, from 608"),
        (np.s_[7], "row 7"),
        (np.s_[:], None),
    ],
)
def test_patterns_in_position(diagnose, matrices, place, pattern):
    expected = matrices[0].astype(np.float32)
    actual = expected.copy()
    actual[place] += np.random.default_rng(2).uniform(1, 2, actual[place].shape)
    row = diagnose(actual, expected)
    assert (row["pattern"], row["causes"]) == (pattern, [])


def test_zeros_are_not_taken_for_the_padding_of_swizzled_scales(diagnose, matrices):
    expected = quantize(matrices[0][:3, :17].astype(np.float32) / 2**14, "nvfp4").values()
    actual = np.zeros_like(expected)
    actual[-1, -1] = 1
    assert [cause["id"] for cause in diagnose(actual, expected)["causes"]] == ["unwritten"]


def causes(row):
    return [(cause["id"], cause["share"]) for cause in row["causes"]]


@pytest.mark.parametrize("name", ["mxfp4", "nvfp4", "fp8_row"])
def test_misplaced_scales_are_not_taken_for_a_rule_or_a_factor(diagnose, matrices, name):
    source = matrices[0][:64, :128]
    right = quantize(source, name)
    for scales in (np.roll(right.scales, 1), np.ones_like(right.scales)):
        assert causes(diagnose(right.but(scales=scales), source)) == [("scale-layout", 1)]


def test_scales_of_one_rule_beside_the_codes_of_another(diagnose, matrices):
    source = matrices[0][:64, :128]
    actual = quantize(source, "mxfp4").but(scales=quantize(source, "mxfp4", "rceil").scales)
    (cause,) = diagnose(actual, source, "--scale-rule", "floor")["causes"]
    assert (cause["id"], cause["share"]) == ("scale-rule", 1)
    assert "one step too high" in cause["finding"]


def test_multiplying_by_a_reciprocal_rounds_twice(diagnose, matrices):
    source = matrices[0][:256].astype(np.float32)
    right = quantize(source, "fp8_row")
    actual = right.but(elements=(source * (1 / right.scales)).astype(DTYPES["e4m3"]))
    row = diagnose(actual, source)
    assert causes(row) == [("double-rounding", 1)]
    assert "reciprocal" in row["causes"][0]["finding"]


def test_f16_and_tf32_are_told_apart(diagnose):
    x = np.random.default_rng(1).standard_normal((64, 64), np.float32)
    (cause,) = diagnose(x.astype(np.float16).astype(DTYPES["bf16"]), x)["causes"]
    assert "rounded to f16" in cause["finding"]
    x /= 1024  # Some are now subnormal in f16.
    (cause,) = diagnose((x.view(np.uint32) & 0xFFFFE000).view(np.float32), x)["causes"]
    assert (cause["id"], cause["share"], cause["finding"][:7]) == ("truncation", 1, "in tf32")


def test_whole_numbers_are_not_taken_for_fp4(diagnose):
    x = np.random.default_rng(0).standard_normal((64, 64), np.float32)
    assert diagnose(np.round(x), x)["causes"] == []


def test_figures_of_integers_that_doubles_cannot_tell_apart(diagnose):
    row = diagnose(np.int64([2**53 + 1, 2**60 + 3]), np.int64([2**53, 2**60]))
    assert (row["bias"], row["largest_error"], row["largest_relative_error"]) == (2, 3, 2**-53)
    assert row["sqnr"] == pytest.approx(10 * np.log10((2.0**106 + 2.0**120) / 10))
