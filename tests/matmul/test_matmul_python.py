"""narrowfp.matmul: the exact sum against fractions, and what a kernel does around its unit."""

from fractions import Fraction

import narrowfp
import numpy as np
import numpy_tensors
import pytest
from narrow_oracle import DTYPES, assert_same, widen
from narrowfp import matmul, matmul_bound
from narrowfp.testing import assert_close

WGMMA = "hopper-wgmma"
fractions = np.vectorize(lambda value: Fraction(float(value)), otypes=[object])


@pytest.fixture
def random():
    return np.random.default_rng(7)


@pytest.fixture
def fp8(random):
    """A, B and C, with products that lose bits in any unit."""
    a, b = ((2 + random.normal(size=(rows, 400))).astype(DTYPES["e4m3"]) for rows in (9, 130))
    return a, b, random.normal(size=(9, 130)).astype(np.float32)


def nearest(values, dtype=np.float32):
    """Round fractions once, by choosing among the neighbours of a first guess."""

    def choose(value):
        guess = dtype(float(value))
        candidates = [np.nextafter(guess, dtype(side)) for side in (-np.inf, guess, np.inf)]
        return min(candidates, key=lambda x: (abs(Fraction(float(x)) - value), x.tobytes()[0] & 1))

    return np.vectorize(choose, otypes=[dtype])(values)


def fused(x, y, z):
    return nearest(fractions(x) * fractions(y) + fractions(z))


@pytest.mark.parametrize(
    ("name", "spread"), [("f64", 50), ("f32", 50), ("f32", 1), ("bf16", 40), ("e5m2", 12)]
)
def test_the_exact_sum_is_rounded_once(random, name, spread):
    shape = (2, 7, 40)
    a, b = random.normal(size=shape) * 2.0 ** random.integers(-spread, spread, shape)
    a[:4, 20:38], b[:, 20:38] = -a[:4, :18], b[:, :18]  # These sums nearly cancel.
    a, b = a.astype(DTYPES[name]), b.astype(DTYPES[name])
    c = random.normal(size=(7, 7)).astype(np.float32)
    truth = fractions(a) @ fractions(b).T + fractions(c)
    for dtype in (np.float32, np.float64):
        assert_same(matmul(a, b, acc=c, to=dtype), nearest(truth, dtype))


@pytest.mark.parametrize(("to", "bits"), [("f32", 24), ("f16", 11), ("bf16", 8), ("e4m3", 4)])
def test_a_tiny_term_breaks_a_tie(to, bits):
    b = [[1, 2.0**-bits, tiny] for tiny in (2.0**-200, 0, -(2.0**-200))]
    assert_same(matmul([1.0, 1, 1], b, to=DTYPES[to]), [[1 + 2.0 ** (1 - bits), 1, 1]])
    assert_same(matmul([1.0, 1, 1], b[1], to=DTYPES[to], rounding="up"), [[1 + 2.0 ** (1 - bits)]])


def test_the_exact_sum_of_specials():
    a = [[np.inf, 1], [1e300, -1e300], [np.nan, 0]]
    d = matmul(a, [[1e300, 1e300], [0, 1], [-1, -np.inf]])
    assert_same(d, [[np.inf, np.nan, -np.inf], [0, -np.inf, np.inf], [np.nan] * 3])
    assert (d.view(np.uint32)[np.isnan(d)] == 0x7FFFFFFF).all()


@pytest.mark.parametrize("name", numpy_tensors.BLOCKS)
def test_the_exact_sum_applies_block_scales(random, tmp_path, name):
    stored = [numpy_tensors.quantize(random.normal(size=(rows, 150)), name) for rows in (3, 4)]
    path = numpy_tensors.save(tmp_path / "in.safetensors", dict(zip("ab", stored, strict=True)))
    a, b = (
        fractions(each.elements)
        * fractions(each.but(global_scale=None).factors())
        * Fraction(float(each.global_scale or 1))
        for each in stored
    )
    loaded = narrowfp.load(path)
    assert_same(matmul(loaded["a"], loaded["b"]), nearest(a @ b.T))


def test_f32_fma_goes_up_k(random):
    a, b = random.normal(size=(2, 4, 30)).astype(np.float32)
    d = c = random.normal(size=(4, 4)).astype(np.float32)
    for k in range(30):
        d = fused(a[:, k, None], b[:, k], d)
    assert_same(matmul(a, b, "f32-fma", acc=c), d)


def parts(a, b, length, **options):
    pieces = (slice(k, k + length) for k in range(0, a.shape[1], length))
    return [matmul(a[:, piece], b[:, piece], WGMMA, **options) for piece in pieces]


@pytest.mark.parametrize("accumulator", ["f32", "f16"])
def test_promotion_and_splits_add_chains_in_f32(fp8, accumulator):
    a, b, c = fp8
    unit = {"unit": WGMMA, "accumulator": accumulator}
    for options, pieces in (
        ({"promote_every": 128}, parts(a, b, 128, accumulator=accumulator)),
        ({"split_every": 96}, parts(a, b, 96, accumulator=accumulator)),
        ({"split_k": 3}, parts(a, b, 160, accumulator=accumulator)),
        (
            {"split_k": 2, "promote_every": 64},
            parts(a, b, 256, accumulator=accumulator, promote_every=64),
        ),
    ):
        d = matmul(a, b, acc=c, **unit, **options)
        assert_same(d, sum(pieces) + c, str(options))
        assert (d != matmul(a, b, acc=c, **unit)).any()


@pytest.mark.parametrize("name", ["fp8_tensor", "fp8_row", "fp8_block"])
def test_own_scales_act_as_given_ones(random, name):
    a, b = (narrowfp.quantize(random.normal(size=(rows, 300)), name) for rows in (5, 140))
    codes = (each.data.view(DTYPES["e4m3"]) for each in (a, b))
    given = matmul(*codes, WGMMA, a_scale=a.scales, b_scale=b.scales)
    assert_same(matmul(a, b, WGMMA), given)


def test_codes_are_not_taken_for_numbers():
    ones = np.ones((2, 256), DTYPES["e4m3"])
    with pytest.raises(ValueError, match="B is u8, and no unit multiplies integers"):
        matmul(ones, ones.view(np.uint8))
    with pytest.raises(ValueError, match="A: its scales are u8"):
        matmul(ones, ones, a_scale=np.full((2, 2), 127, np.uint8))
    codes = np.full((2, 2), 128, np.uint8).view(DTYPES["e8m0"])
    assert (matmul(ones, ones, a_scale=codes) == 512).all()


@pytest.mark.parametrize(("depth", "remedy"), [(128, "transpose them$"), (384, "for every row$")])
def test_transposed_row_scales_are_named(depth, remedy):
    ones = np.ones((3, depth), DTYPES["e4m3"])
    with pytest.raises(ValueError, match=remedy):
        matmul(ones, ones, b_scale=np.ones((1, 3), np.float32))


def test_nvfp4_global_scales_come_last(random):
    a, b = (narrowfp.quantize(random.normal(size=(rows, 100)), "nvfp4") for rows in (5, 6))
    bare = (narrowfp.Tensor("nvfp4", each.data, each.scales) for each in (a, b))
    scale = np.float32(a.global_scale) * np.float32(b.global_scale)
    assert_same(matmul(a, b, "blackwell"), matmul(*bare, "blackwell") * scale)


@pytest.mark.parametrize("unit", ["exact", WGMMA])
def test_shapes(fp8, unit):
    a, b, c = fp8
    d = matmul(a, b, unit)
    assert_same(matmul(a[2], b[3], unit), d[2:3, 3:4])
    assert_same(matmul(a[::2], np.asfortranarray(b), unit, threads=1), d[::2])
    assert_same(matmul(a.reshape(3, 3, -1), b, unit), d.reshape(3, 3, -1))
    batch = matmul(a.reshape(3, 3, -1), b[:6].reshape(3, 2, -1), unit)
    assert_same(batch, [d[3 * i : 3 * i + 3, 2 * i : 2 * i + 2] for i in range(3)])
    assert_same(matmul(a[:, :0], b[:, :0], unit, acc=c), c)
    assert matmul(a[:0], b, unit).shape == (0, 130)


def test_the_result_is_rounded_to_any_format(fp8):
    a, b, _ = fp8
    d = matmul(a, b, WGMMA)
    for dtype in (np.float16, DTYPES["bf16"]):
        np.testing.assert_array_equal(matmul(a, b, WGMMA, to=dtype), d.astype(dtype), strict=True)
    for name in ("bf16", "mxfp4", "nvfp4", "e2m1"):
        expected = widen(numpy_tensors.quantize(d, name).values())
        assert_same(matmul(a, b, WGMMA, to=name).dequantize(), expected, name)


@pytest.mark.parametrize("order", ["any", "ascending"])
def test_assert_close_takes_the_bound(fp8, order):
    a, b, c = fp8
    given = {"acc": c, "a_scale": 0.3, "b_scale": np.linspace(1, 2, len(b), dtype=np.float32)}
    exact = matmul(a, b, **given)
    bound = matmul_bound(a, b, WGMMA, order=order, to="bf16", **given)
    d = matmul(a, b, WGMMA, to="bf16", **given)
    assert not narrowfp.compare(d, exact)
    assert_close(d, exact, bound=bound)
    with pytest.raises(AssertionError):
        assert_close(matmul(a[:, 64:], b[:, 64:], WGMMA, to="bf16", **given), exact, bound=bound)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda a, b: matmul(a, b.T, WGMMA), ValueError, "transpose B"),
        (lambda a, b: matmul(a, b, "h100"), ValueError, "expected one of"),
        (lambda a, b: matmul(a, b, None), TypeError, "unit takes a name"),
        (lambda a, b: matmul(a.view(np.uint8), b, WGMMA), ValueError, "A is u8, and no unit"),
        (lambda a, b: matmul(a, b, WGMMA, split_k=-1), ValueError, "split_k is -1"),
        (lambda a, b: matmul(a, b, WGMMA, promote=128), TypeError, "'promote'"),
        (lambda a, b: matmul_bound(a, b, WGMMA, order="up"), ValueError, "any or ascending"),
    ],
)
def test_refusals(fp8, call, error, message):
    with pytest.raises(error, match=message):
        call(*fp8[:2])
