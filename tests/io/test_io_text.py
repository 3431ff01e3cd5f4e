"""Numbers as people paste and save them."""

import numpy as np
import pytest
from io_files import normal
from numpy.testing import assert_array_equal

MATRIX = [[1.5, -2, 3], [4, 0.25, 600]]
SPELLINGS = [
    "1.5 -2 3\n4 .25 6e2\n",
    "1.5,-2,3\r\n4,0.25,600\r\n",
    "1.5,-2,3\r4,0.25,600",
    "\ufeff1.5;-2;3\n\n\n4;0.25;600\n;;\n",
    "1,5;-2;3\n4;0,25;600\n",
    "1,5\t-2\t3\n4\t0,25\t600\n",
    '"1,5","-2","3"\n"4","0,25","600"\n',
    "Layer 3 output (bf16)\n\na,b,c\n1.5,-2,3,\n4,0.25,600,\n",
    "# saved by savetxt\n  1.5  \u22122   3 # first\n  +4  0x1p-2  600\n",
    ",1.5,-2,3\n,4,0.25,600\n",
    ",a,b,c\n,1.5,-2,3\n,4,0.25,600\n",
    "     a     b    c\n   1.5    -2    3\n     4  0.25  600\n",
    "```csv\n1.5,-2,3\n4,0.25,600\n```\n",
    "[[1.5,-2,3],[4,0.25,600]]",
    "[[  1.5  -2.\n    3.  ]\n [  4.    0.25 600.  ]]",
    "[1.5, -2, 3]\n[4, 0.25, 600]\n",
    "[1.5 -2 3; 4 0.25 600]",
    "tensor([[1.5, -2., 3.],\n  [4., 0.25, 600.]], device='cuda:0', size=(2, 3), grad_fn=<T0>)",
    "x = np.array([[np.float32(1.5), -2, 3], (4, 0.25, 600)], dtype=float32)",
    "float a[2][3] = {{1.5f, -2.f, 3},\n  {4, 0.25F, 600}}; // weights",
    "$1 = {{1.5, -2, 3}, {4, 0.25, 600}}",
]
OTHER_SHAPES = [
    ("1 2 3", [], [1, 2, 3]),
    ("1,2,3\n", [], [1, 2, 3]),
    ("value\n1\n2\n", [], [1, 2]),
    ("[[1], [2]]", [], [[1], [2]]),
    ("[[[1, 2]], [[3, 4]]]", [], [[[1, 2]], [[3, 4]]]),
    ("nan -inf Infinity -0", [], [np.nan, -np.inf, np.inf, 0]),
    ("1 2 3\n4\n", ["--shape", "2,2"], [[1, 2], [3, 4]]),
    ("a,b\n1,5\n2,25\n", [], [[1, 5], [2, 25]]),
    ("1,5\n2,-3\n", [], [[1, 5], [2, -3]]),
    ("1,5\n2,25\n", ["--shape", "2,2"], [[1, 5], [2, 25]]),
    ("1,5\n2,25\n", ["--shape", "2"], [1.5, 2.25]),
    ("{0x38, 0, 0xFE}", ["--format", "e4m3"], [1, 0, -448]),
    ("c0 38\n7e 40\n", ["--format", "e4m3"], [[-2, 1], [448, 2]]),
    ("3f80,4000", ["--format", "bf16"], [1, 2]),
    ("0x7 0xF", ["--format", "e2m1"], [6, -6]),
    ("0.3 1", ["--format", "e4m3"], [0.3125, 1]),
    ("-128 127", ["--format", "i8"], [-128, 127]),
]
REFUSED = [
    ("1,5\n2,25\n", [], "line 1: '1,5' is ambiguous"),
    ("1,5 2,5\n", [], "decimal comma"),
    ("1,234;5,678\n", [], "thousands"),
    ('"1,234.5",2\n', [], "thousands"),
    ("1 234,5;2\n", [], "two numbers"),
    ("1 2 3\n4 5\n6 7 8\n", [], "line 2: a row of 2 among rows of 3"),
    ("1.5,,3\n", [], "empty"),
    (",0,1\n0,1.5,2.5\n", [], "empty"),
    (",a,b\n0,1.5,2.5\n", [], "line 2: the first column has no title"),
    ('"";"a";"b"\n"1";1,5;2,5\n', [], "row labels"),
    ("\ta\tb\n0\t1.5\t2.5\n1\t3\t4\n", [], "row labels"),
    ("     a    b\n0  1.5  2.5\n1  3.0  4.0\n", [], "line 2: the first column has no title"),
    ("#N/A\n1.5\n2.5\n", [], "line 1: '#N/A' is not a number"),
    ("n/a\n1.5\n2.5\n", [], "line 1: 'n/a' is not a number"),
    ("O.5,1.5,2\n3,4,5\n", [], "line 1: 'O.5' is not a number"),
    ("NA 1.5\n2 3\n", [], "line 1: 'NA' is not a number"),
    ("1.5\n#N/A\n2.5\n", [], "line 2: '#N/A' is not a number"),
    ("[1, 2, ..., 9]", [], "print them all"),
    ("[[1, 2], [3, 4]", [], "brackets"),
    ("[1, [2, 3]]", [], "brackets"),
    ("0x38 0x40", [], "--format"),
    ("0x138", ["--format", "e4m3"], "too wide"),
    ("0x38 40", ["--format", "e4m3"], "'40' is no code"),
    ("56 64 126", ["--format", "e4m3"], "If these are codes"),
    ("128", ["--format", "i8"], "no value of i8"),
    ("1 2 3", ["--shape", "2,2"], "3 numbers"),
    ("just words\n", [], "no row of numbers"),
    ("", [], "no row of numbers"),
    ("1\0 \x002\0", [], "UTF-16"),
]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "in.csv").write_bytes(text.encode())
        return tmp_path / "in.csv"

    return save


@pytest.mark.parametrize("text", SPELLINGS)
def test_one_matrix_in_many_spellings(values, saved, text):
    assert_array_equal(values(saved(text)), np.array(MATRIX), strict=True)


@pytest.mark.parametrize(("text", "flags", "expected"), OTHER_SHAPES)
def test_shapes_and_codes(values, saved, text, flags, expected):
    assert_array_equal(values(saved(text), *flags), np.array(expected, float), strict=True)


@pytest.mark.parametrize(("text", "flags", "reason"), REFUSED)
def test_what_is_ambiguous_or_wrong_is_named(refusal, saved, text, flags, reason):
    assert reason in refusal(saved(text), *flags)


@pytest.mark.parametrize(("ending", "delimiter"), [("txt", None), ("csv", ",")])
@pytest.mark.parametrize("array", [normal(40, 70), np.arange(6.0).reshape(3, 2)])
def test_numpy_both_ways(narrowfp_cli, values, tmp_path, ending, delimiter, array):
    theirs, ours = tmp_path / f"theirs.{ending}", tmp_path / f"ours.{ending}"
    np.savetxt(theirs, array, delimiter=delimiter or " ", header="weights")
    narrowfp_cli("convert", theirs, ours)
    assert_array_equal(np.loadtxt(ours, delimiter=delimiter), array)
    assert_array_equal(values(ours), array)


def test_a_pipe(narrowfp_cli, tmp_path):
    narrowfp_cli(
        "convert", "/dev/stdin", tmp_path / "out.txt", "--format=e4m3", input="0x38 0x40\n"
    )
    assert (tmp_path / "out.txt").read_text() == "1 2\n"
