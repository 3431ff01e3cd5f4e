"""The narrow HIP headers against gfloat, ml_dtypes, NumPy and an H100."""

from fractions import Fraction

import numpy as np
import pytest
from gfloat import RoundMode, round_ndarray
from gfloat_formats import GFLOAT
from narrow_driver import HALVES, boundaries, codes_of, operands
from narrow_oracle import DTYPES, assert_same, bits_of, decode, widen
from safetensors.numpy import load_file

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

ROUNDINGS = {
    "rn": (RoundMode.TiesToEven, np.rint),
    "rz": (RoundMode.TowardZero, np.trunc),
    "rd": (RoundMode.TowardNegative, np.floor),
    "ru": (RoundMode.TowardPositive, np.ceil),
}
FAMILIES = {"e4m3": "fp8", "e5m2": "fp8", "e2m3": "fp6", "e3m2": "fp6", "e2m1": "fp4"}
FP8_INTERPRETATIONS = ["e4m3", "e5m2", "e4m3fnuz", "e5m2fnuz"]
each_half = pytest.mark.parametrize("name", HALVES)


def rounded(values, name, mode=RoundMode.TiesToEven, **options):
    return round_ndarray(GFLOAT[name], widen(values), mode, **options)


def saturated(values, name, mode=RoundMode.TiesToEven, **options):
    """A format without NaN takes its largest value for one, with the sign kept."""
    if bits_of(name) < 8:
        values = np.where(np.isnan(values), np.copysign(np.inf, values), values)
    return rounded(values, name, mode, sat=True, **options)


def to_odd(exact):
    """A double that rounds, to any narrower format, as the fraction does."""
    near = float(exact)
    if near == exact or np.float64(near).view(np.uint64) % 2:
        return near
    return np.nextafter(near, np.inf if exact > near else -np.inf)


@each_half
def test_to_and_from_floats(hip, name):
    word, dtype = HALVES[name], DTYPES[name]
    codes = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    assert_same(hip(f"__{word}2float", codes, result=np.float32), codes)
    floats, doubles = boundaries(name), boundaries(name, np.float64)
    assert_same(hip(f"__float2{word}", floats, result=dtype), floats.astype(dtype))
    assert_same(hip(f"__double2{word}", doubles, result=dtype), rounded(doubles, name))
    for suffix, (mode, _) in ROUNDINGS.items():
        actual = hip(f"__float2{word}_{suffix}", floats, result=dtype)
        assert_same(actual, rounded(floats, name, mode), suffix)


@each_half
def test_to_and_from_integers(hip, name):
    word, codes = HALVES[name], codes_of(name)
    random = np.random.default_rng(5)
    ties = np.array(
        [(257 << shift) + step for shift in (3, 22, 55) for step in (-1, 0, 1)], np.uint64
    )
    shifted = random.integers(0, 2**64, 500, np.uint64) >> random.integers(0, 64, 500, np.uint64)
    unsigned = np.concatenate([ties, shifted])
    for suffix, (mode, to_whole) in ROUNDINGS.items():
        for kind, integers in (("ull", unsigned), ("int", unsigned.astype(np.int32))):
            actual = hip(f"__{kind}2{word}_{suffix}", integers, result=DTYPES[name])
            assert_same(actual, rounded([to_odd(int(i)) for i in integers], name, mode), suffix)
        wholes = np.nan_to_num(to_whole(widen(codes)))
        expected = [min(max(int(whole), -(2**63)), 2**63 - 1) for whole in wholes]
        assert hip(f"__{word}2ll_{suffix}", codes, result=np.int64).tolist() == expected


@each_half
def test_arithmetic_rounds_once(hip, name):
    a, b = operands(name, 2)
    x, y = widen(a), widen(b)  # A double has more than twice the bits, so it may round first.
    results = {"add +": x + y, "sub -": x - y, "mul *": x * y, "div /": x / y}
    for names, result in results.items():
        for function in ("__h" + names[:3], "operator" + names[-1]):
            actual = hip(f"{function} {name}", a, b, result=a.dtype)
            assert_same(actual, rounded(result, name), function)
    clamped = np.where(x + y < 0, 0, np.minimum(x + y, 1))
    assert_same(hip(f"__hadd_sat {name}", a, b, result=a.dtype), rounded(clamped, name))

    a, b, c = operands(name, 3)
    expected = widen(a) * widen(b) + widen(c)
    for i in np.flatnonzero(np.isfinite(expected) & (expected != 0)):
        expected[i] = to_odd(Fraction(float(a[i]) * float(b[i])) + Fraction(float(c[i])))
    assert_same(hip(f"__hfma {name}", a, b, c, result=a.dtype), rounded(expected, name))
    pairs = (each.reshape(-1, 2) for each in (a, b, c))
    assert_same(hip(f"__hfma2 {name}", *pairs, result=a.dtype).ravel(), rounded(expected, name))


@each_half
def test_comparisons(hip, name):
    a, b = operands(name, 2)
    x, y = widen(a), widen(b)
    unordered = np.isnan(x) | np.isnan(y)
    relations = {"eq": x == y, "ne": x != y, "lt": x < y, "le": x <= y, "gt": x > y, "ge": x >= y}
    for relation, holds in relations.items():
        assert (hip(f"__h{relation} {name}", a, b) == holds).all(), relation
        assert (hip(f"__h{relation}u {name}", a, b) == holds | unordered).all(), relation
    for function, expected in (("max", np.fmax), ("min", np.fmin), ("max_nan", np.maximum)):
        actual = widen(hip(f"__h{function} {name}", a, b, result=a.dtype))
        np.testing.assert_array_equal(actual, expected(x, y))
    assert (hip(f"__hisinf {name}", a) == np.isinf(x)).all()


@each_half
def test_functions(hip, name):
    codes = codes_of(name)
    x = widen(codes)
    plain = (
        "ceil",
        "floor",
        "trunc",
        "rint",
        "sqrt",
        "sin",
        "cos",
        "exp",
        "exp2",
        "log",
        "log2",
        "log10",
    )
    results = {function: getattr(np, function)(x) for function in plain}
    results |= {"rcp": 1 / x, "rsqrt": 1 / np.sqrt(x), "exp10": 10**x}
    for function, result in results.items():
        actual = hip(f"h{function} {name}", codes, result=codes.dtype)
        assert_same(actual, rounded(result, name), function)
    actual = hip(f"h2exp {name}", codes.reshape(-1, 2), result=codes.dtype)
    assert_same(actual.ravel(), rounded(results["exp"], name))


def test_the_older_bfloat16(hip):
    floats, dtype = boundaries("bf16"), DTYPES["bf16"]
    assert_same(hip("hip_bfloat16", floats, result=dtype), floats.astype(dtype))
    truncated = rounded(floats, "bf16", RoundMode.TowardZero)
    assert_same(hip("hip_bfloat16 truncated", floats, result=dtype), truncated)
    a, b = operands("bf16", 2)
    assert_same(
        hip("operator* hip_bfloat16", a, b, result=dtype), rounded(widen(a) * widen(b), "bf16")
    )


@pytest.mark.parametrize("name", FP8_INTERPRETATIONS)
def test_fp8_saturation_spares_infinities(hip, name):
    floats, dtype = boundaries(name), DTYPES[name]
    interpretation = np.int32(FP8_INTERPRETATIONS.index(name))
    largest = np.nanmax(np.nan_to_num(widen(codes_of(name)), posinf=0))
    clamped = np.where(np.isfinite(floats), np.clip(floats, -largest, largest), floats)
    for saturation, source in enumerate([floats, clamped]):
        actual = hip("cvt_float_to_fp8", floats, np.int32(saturation), interpretation, result=dtype)
        assert_same(actual, source.astype(np.float32).astype(dtype))
    nans = hip("cvt_float_to_fp8", np.float32([np.nan, -np.nan]), np.int32(1), interpretation)
    assert nans.tolist() == ([0x80, 0x80] if "fnuz" in name else [0x7F, 0xFF])


@pytest.mark.parametrize("name", [*FAMILIES, "e4m3fnuz", "e5m2fnuz"])
def test_packed_types(hip, name):
    family, element = FAMILIES.get(name, "fp8"), name.replace("fnuz", "_fnuz")
    floats = boundaries(name)
    if bits_of(name) == 8:
        floats = floats[np.abs(floats) <= np.nanmax(np.nan_to_num(widen(codes_of(name)), posinf=0))]
    floats = floats[: len(floats) // 4 * 4]
    expected = saturated(floats, name) if name in GFLOAT else floats.astype(DTYPES[name])
    for count, width in ((1, ""), (2, "2"), (4, "4")):
        struct = f"{family}{'x' * (count > 1)}{width}_{element}"
        codes = hip(f"{struct} from float{width}", floats.reshape(-1, count))
        assert_same(decode(codes.ravel(), name, packed=count > 1 and name == "e2m1"), expected)
        assert_same(hip(f"{struct} to float{width}", codes, result=np.float32).ravel(), expected)


@pytest.mark.parametrize("wide", ["f32", "f16", "bf16"])
@pytest.mark.parametrize("name", FAMILIES)
def test_the_ocp_extension(hip, wide, name):
    family, random = FAMILIES[name], np.random.default_rng(6)
    interpretation = np.int32(name in ("e5m2", "e3m2"))
    word = {"f32": "float", "f16": "fp16", "bf16": "bf16"}[wide]
    lacked = GFLOAT[wide].precision - GFLOAT[name].precision

    for count in {"fp8": (1, 2, 8), "fp6": (32,), "fp4": (2, 8)}[family]:
        width, used = f"x{count}" * (count > 1), count * bits_of(name) // 8
        points = np.tile(boundaries(name), 4).reshape(-1, count)
        scales = random.choice(np.int8([0, 0, -1, 3, -9, 12, -127, 127, -128]), len(points))
        factors = np.where(scales == -128, np.nan, 2.0 ** widen(scales))[:, None]
        values = (points * np.nan_to_num(factors, nan=1)).astype(DTYPES[wide])
        quotients = np.copysign(widen(values) / factors, widen(values))

        def unpacked(rows, used=used):
            return decode(rows.reshape(len(rows), -1)[:, :used], name, packed=True)

        encoder = f"{word}{width}_to_{family}{width}"
        if count > 1:
            actual = hip(f"{encoder}_scale", values, interpretation, scales)
            assert_same(unpacked(actual), saturated(quotients, name), encoder)
        if (family, count) != ("fp8", 2):
            seeds = random.integers(0, 2**32, len(points), np.uint32)
            top = {"srbits": (seeds[:, None] >> 32 - lacked).astype(np.int64), "srnumbits": lacked}
            expected = saturated(quotients, name, RoundMode.StochasticFastest, **top)
            actual = hip(f"{encoder}_sr_scale", values, interpretation, seeds, scales)
            assert_same(unpacked(actual), expected, f"{encoder}_sr")

        codes = random.integers(0, 256, (len(points), 32 if family == "fp6" else used), np.uint8)
        decoder = f"{family}{width}_to_{word}{width}_scale"
        actual = hip(decoder, codes, interpretation, scales, result=DTYPES[wide])
        assert_same(actual.reshape(-1, count), rounded(unpacked(codes) * factors, wide), decoder)


@pytest.mark.parametrize(("name", "word"), [("f16", "fp16"), ("bf16", "bf16")])
def test_stochastic_rounding_to_16_bits(hip, name, word):
    floats, lacked = boundaries(name), 24 - GFLOAT[name].precision
    seeds = np.random.default_rng(7).integers(0, 2**32, len(floats), np.uint32)
    top = {"srbits": (seeds >> 32 - lacked).astype(np.int64), "srnumbits": lacked}
    actual = hip(f"float_to_{word}_sr", floats, seeds, result=DTYPES[name])
    assert_same(actual, rounded(floats, name, RoundMode.StochasticFastest, **top))


@pytest.mark.parametrize("name", ["f16", "bf16", "e4m3", "e5m2"])
def test_both_ends_of_each_run_of_an_h100s_conversion(hip, shared, name):
    words = (shared / f"hardware/h100/cvt_f32_to_{name}.txt").read_text().split()
    firsts, codes = np.array([int(word, 16) for word in words], np.uint32).reshape(-1, 2).T
    floats = np.concatenate([firsts, np.roll(firsts, -1) - 1]).view(np.float32)
    expected = np.tile(codes, 2).astype(f"u{bits_of(name) // 8}").view(DTYPES[name])
    function = f"__float2{HALVES[name]}" if name in HALVES else f"fp8_{name} from float"
    compared = ~np.isinf(floats) | (name in HALVES)  # NVIDIA saturates infinities; HIP does not.
    assert_same(hip(function, floats, result=expected.dtype)[compared], expected[compared])


@each_half
def test_an_h100s_fused_multiply_add(hip, shared, name):
    record = load_file(shared / f"hardware/h100/fma_{name}.safetensors")
    a, b, c, d = (record[key].view(DTYPES[name]) for key in "abcd")
    assert_same(hip(f"__hfma {name}", a, b, c, result=d.dtype), d)
