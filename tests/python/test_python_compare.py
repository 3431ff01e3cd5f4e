"""compare and assert_close."""

import ml_dtypes
import narrowfp
import numpy as np
import pytest
from narrowfp.testing import LooseToleranceWarning, assert_close

VALUES = np.random.default_rng(3).normal(size=(16, 64)).astype(np.float32)
FP8 = VALUES.astype(ml_dtypes.float8_e4m3fn)


def test_a_correct_cast_matches_with_no_tolerance():
    result = narrowfp.compare(FP8, VALUES)
    errors = FP8.astype(np.float64) - VALUES
    assert result
    assert (result.elements, result.mismatches, result.causes) == (1024, 0, ())
    assert result.largest_error == pytest.approx(np.abs(errors).max())
    assert result.bias == pytest.approx(errors.mean(), rel=1e-4)
    assert result.sqnr == pytest.approx(10 * np.log10((VALUES**2).sum() / (errors**2).sum()))
    assert narrowfp.compare(VALUES, VALUES).sqnr == np.inf
    assert narrowfp.compare(FP8, VALUES, thorough=True).details["largest_ulps"] == 0


def test_integers_are_codes_only_if_a_format_is_given():
    codes = FP8.view(np.uint8)
    assert narrowfp.compare(codes, VALUES, format="e4m3")
    assert narrowfp.compare(codes, codes, format="e4m3").details["expected_format"] == "e4m3"
    assert not narrowfp.compare(codes, VALUES, format="e5m2")
    assert not narrowfp.compare(codes, VALUES)


def test_each_tolerance():
    actual, expected = np.float16([1, 2 + 2**-8, -0.0]), [1.0, 2.0, 0.0]
    assert narrowfp.compare(actual, expected).details["first"]["index"] == [1]
    for loose, tight in [
        ({"ulps": 2}, {"ulps": 1}),
        ({"atol": 2**-8}, {"atol": 2**-9}),
        ({"rtol": 2**-9}, {"rtol": 2**-10}),
        ({"bound": [0, 2**-8, 0]}, {"bound": [1, 2**-9, 1]}),
    ]:
        assert narrowfp.compare(actual, expected, **loose)
        assert narrowfp.compare(actual, expected, **tight).mismatches == 1
    assert narrowfp.compare(actual, expected, bits=True).mismatches == 2
    assert narrowfp.compare(np.float16([1]), [1.0009], rounding="zero")
    assert not narrowfp.compare(np.float16([1]), [1.0009])


def test_any_one_scale_rule_passes_and_is_named():
    tensor = narrowfp.quantize(VALUES, "mxfp4", scale_rule="ceil")
    assert narrowfp.compare(tensor, VALUES).details["scale_rule"] == "ceil"
    assert not narrowfp.compare(tensor, VALUES, scale_rule="floor")


def test_a_failure_holds_the_report():
    assert_close(FP8, VALUES)
    wrong = FP8.copy()
    wrong[7, 13] = 448
    with pytest.raises(AssertionError, match=r"(?s)^layer 3\n.*\[7, 13\].*448") as caught:
        assert_close(wrong, VALUES, msg="layer 3")
    assert str(narrowfp.compare(wrong, VALUES)) in str(caught.value)
    with pytest.raises(AssertionError, match=r"\[16, 63\]"):
        assert_close(FP8[:, 1:], VALUES)


def test_a_tolerance_that_zeros_would_pass_is_a_warning():
    with pytest.warns(LooseToleranceWarning, match="zeros"):
        assert_close(FP8, VALUES, atol=10)


@pytest.mark.parametrize(
    ("keywords", "reason"),
    [
        ({"ulps": -1}, "ulps is -1"),
        ({"rtol": -1}, "rtol"),
        ({"bound": [1.0]}, "bound"),
        ({"format": "mxfp4"}, "pass a narrowfp.Tensor"),
    ],
)
def test_refusals(keywords, reason):
    with pytest.raises(ValueError, match=reason):
        narrowfp.compare(FP8.view(np.uint8), VALUES, **keywords)


def test_the_inputs_of_a_product_lead_to_its_unit():
    a, b = np.random.default_rng(1).standard_normal((2, 16, 256)).astype(ml_dtypes.float8_e4m3fn)
    inputs = {"acc": np.ones((16, 16), np.float32), "a_scale": np.float32([0.3])}
    actual = narrowfp.matmul(a, b, "ada", promote_every=64, **inputs)
    with pytest.raises(AssertionError, match=r"accumulation: .* --unit ada --promote-every 64"):
        narrowfp.testing.assert_close(actual, narrowfp.matmul(a, b, **inputs), a=a, b=b, **inputs)
    with pytest.raises(TypeError, match="both a and b"):
        narrowfp.compare(actual, actual, a=a)


def test_figures_do_not_depend_on_where_the_arrays_lie():
    def placed(values, offset):
        room = np.empty(values.nbytes + 64, np.uint8)
        copy = room[offset : offset + values.nbytes].view(np.float32)
        copy[:] = values
        return copy

    expected = VALUES.ravel()[:1001]
    actual = expected + expected[::-1] / 1000
    found = [narrowfp.compare(placed(actual, n), expected, atol=1).details for n in range(64)]
    assert found == [found[0]] * 64


def test_a_products_bound_passes_its_unit_and_fails_a_dropped_step():
    a, b = np.random.default_rng(2).standard_normal((2, 16, 128)).astype(ml_dtypes.float8_e4m3fn)
    exact = a.astype(np.float64) @ b.astype(np.float64).T
    bound = narrowfp.matmul_bound(a, b, "hopper-wgmma")
    actual = narrowfp.matmul(a, b, "hopper-wgmma")
    assert not narrowfp.compare(actual, exact)
    assert_close(actual, exact, bound=bound)
    with pytest.raises(AssertionError, match="MISMATCH"):
        assert_close(narrowfp.matmul(a[:, 32:], b[:, 32:], "hopper-wgmma"), exact, bound=bound)


def test_a_failure_names_its_cause():
    tensor = narrowfp.quantize(VALUES, "mxfp4")
    swapped = narrowfp.Tensor("mxfp4", tensor.data << 4 | tensor.data >> 4, tensor.scales)
    (cause,) = narrowfp.compare(swapped, VALUES).causes
    assert (cause.id, cause.share) == ("nibble-order", 1)
    with pytest.raises(AssertionError, match="nibble-order") as caught:
        assert_close(swapped, VALUES)
    assert cause.remedy.split()[0] in str(caught.value)


@pytest.mark.parametrize("like", [None, "compressed-tensors"])
def test_one_wrong_code_is_one_mismatch_under_a_multiplier_or_a_divisor(like):
    values = np.random.default_rng(0).normal(size=(64, 128)).astype(np.float32)
    tensor = narrowfp.quantize(values, "nvfp4", like=like)
    tensor.data[3, 3] ^= 1
    assert narrowfp.compare(tensor, values).mismatches == 1
