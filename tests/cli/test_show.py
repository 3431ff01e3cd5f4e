import numpy as np
import pytest
from narrow_oracle import DTYPES, assert_same
from numpy_tensors import Stored, quantize, swizzled


@pytest.mark.parametrize("name", ["bf16", "e2m1", "mxfp6_e2m3", "nvfp4", "fp8_row", "fp8_block"])
def test_values_codes_and_scales(ask, narrowfp_cli, file_of, normal, name):
    tensor = quantize(normal(2, 3, 135), name)
    path = file_of(w=tensor)
    assert_same(ask("show", path)["values"], tensor.values().ravel())
    codes = tensor.elements.view(f"u{tensor.elements.itemsize}")
    assert [int(code, 16) for code in ask("show", path, "--codes")["codes"]] == [*codes.flat]
    last_line = narrowfp_cli("show", path, "--all").stdout.splitlines()[-1]
    assert_same(np.array(last_line.split()[1:], np.float32), tensor.values()[-1, -1])
    if tensor.scales is not None:
        scales = ask("show", path, "--scales")
        assert_same(np.reshape(scales["values"], scales["shape"]), tensor.scales)


def test_one_element_is_explained(narrowfp_cli, ask, file_of):
    elements = np.full((2, 32), 6, DTYPES["e2m1"])
    scales = np.array([[1, 1], [1, 448]], DTYPES["e4m3"])
    tensor = Stored("nvfp4", elements, scales, np.float32(3584), {"global_divides": True})
    path = file_of(w=tensor, other=elements.astype(np.float32))
    assert narrowfp_cli("show", f"{path}:w", "--at", "1,17").stdout == (
        "w[1, 17]  nvfp4\n"
        "code   6 (e2m1 0x7)\n"
        "scale  448 (e4m3 0x7E) / 3584 (global)\n"
        "value  6 x 0.125 = 0.75\n"
    )
    answer = ask("show", f"{path}:w", "--at", "[1, 17]")
    assert (answer["unscaled"], answer["scale"], answer["value"]) == (6, 0.125, 0.75)


@pytest.mark.parametrize("layout", ["nvidia", "amd"])
def test_swizzled_scales_are_read_when_asked(ask, file_of, normal, layout):
    tensor = quantize(normal(256, 256) * 2.0 ** (normal(256, 1) * 4), "mxfp8")
    path = file_of(w=tensor.elements, w_scale=swizzled(tensor.scales, layout))
    answer = ask("show", path, "--at", "201,170", "--scale-layout", layout)
    assert answer["value"] == tensor.values()[201, 170]


def test_wide_integers_keep_every_digit(ask, file_of):
    assert ask("show", file_of(n=np.array([2**63 - 1])))["values"] == [2**63 - 1]


@pytest.mark.parametrize(
    ("ending", "options", "reason"),
    [
        ("", [], "holds 2 tensors; name one"),
        (":c", [], "no tensor is named 'c'"),
        (":a", ["--at", "2,0"], "whose shape is [2, 3]"),
        (":a", ["--at", "1"], "whose shape is [2, 3]"),
        (":a", ["--scales"], "has none"),
    ],
)
def test_bad_requests(narrowfp_cli, file_of, normal, ending, options, reason):
    path = file_of(a=normal(2, 3), b=normal(1))
    assert reason in narrowfp_cli("show", f"{path}{ending}", *options, status=2).stderr
