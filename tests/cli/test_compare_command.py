import numpy as np
import pytest
from narrow_oracle import widen
from numpy_tensors import BLOCKS, quantize, swizzled
from PIL import Image


def sqnr(actual, expected):
    return 10 * np.log10(np.sum(widen(expected) ** 2) / np.sum((widen(actual) - expected) ** 2))


@pytest.mark.parametrize("shape", [(3, 130, 333), (2, 70001)])
def test_a_file_is_read_right_in_every_format(ask, file_of, normal, shape):
    x = normal(*shape) * 2 ** normal(*shape[:-1], 1)
    tensors = {name: quantize(x, name) for name in ("bf16", "e2m1", *BLOCKS)}
    for layout in ("nvidia", "amd"):
        scales = swizzled(tensors["mxfp4"].scales, layout)
        tensors[layout] = tensors["mxfp4"].but(scales=scales, record={"scale_layout": layout})
    answer = ask("compare", file_of(tensors), file_of(dict.fromkeys(tensors, x)))
    assert answer["match"]
    for row in answer["tensors"]:
        values = tensors[row["name"] if row["name"] not in ("nvidia", "amd") else "mxfp4"].values()
        assert row["sqnr"] == pytest.approx(sqnr(values, x), abs=1e-3)
        assert row["largest_error"] == pytest.approx(np.abs(values - x).max())
    assert len(answer["tensors"]) == len(tensors)


def test_figures_of_a_mismatch(ask, file_of, normal):
    expected = normal(40, 50)
    actual = expected.copy()
    actual[3, 7] += 1
    actual[20, 1] -= 4
    (row,) = ask("compare", file_of(out=actual), file_of(ref=expected), status=1)["tensors"]
    errors = widen(actual) - expected
    assert (row["name"], row["mismatches"], row["causes"]) == ("out", 2, [])
    assert row["first"]["index"] == [3, 7]
    assert [element["index"] for element in row["worst"]] == [[20, 1], [3, 7]]
    assert row["largest_error"] == -errors[20, 1]
    assert row["largest_relative_error"] == np.abs(errors / expected).max()
    assert row["bias"] == pytest.approx(errors.mean())
    assert row["ulp_histogram"]["0"] == 1998


def test_a_checkpoint_lists_the_worst_first(ask, narrowfp_cli, file_of, normal):
    x = normal(8, 64)
    slightly = x.copy()
    slightly[0, 0] = 0
    actual = file_of(a=x, b=slightly, c=2 * x, d=x, e=x[:4])
    expected = file_of(a=x, b=x, c=x, e=x, f=x)
    rows = ask("compare", actual, expected, status=1)["tensors"]
    assert [row["name"] for row in rows] == ["d", "e", "f", "c", "b", "a"]
    assert [row.get("problem") for row in rows[:3]] == ["only in ACTUAL", None, "only in EXPECTED"]
    text = narrowfp_cli("compare", actual, expected, "--skip", "[def]", status=1).stdout
    assert "MISMATCH  in 2 of 3 tensors" in text
    assert "The worst is c:" in text
    assert ask("compare", f"{actual}:a", expected)["match"]
    assert ask("compare", f"{actual}:d", f"{expected}:f")["match"]
    assert "no tensor" in narrowfp_cli("compare", actual, expected, "--only", "z", status=2).stderr


def test_tolerances(ask, narrowfp_cli, file_of):
    expected = np.array([1, 2, 0], np.float32)
    files = (file_of(x=np.array([1, 2 + 2**-21, -0.0], np.float32)), file_of(x=expected))
    for options, status in [
        (["--ulps", 1], 1),
        (["--ulps", 2], 0),
        (["--rtol", 2**-22], 0),
        (["--atol", 2**-22], 1),
        (["--bound", file_of(d=np.array([0, 2**-21, 0]))], 0),
        (["--bound", file_of(d=np.array([1, 2**-22, 1]))], 1),
    ]:
        assert not ask("compare", *files, *options, status=status)["tensors"][0]["zeros_would_pass"]
    assert ask("compare", *files, "--bits", status=1)["tensors"][0]["mismatches"] == 2
    assert "all zeros would pass" in narrowfp_cli("compare", *files, "--atol", 2).stdout
    done = narrowfp_cli("compare", *files, "--bound", file_of(d=expected[:2]), status=2)
    assert "bound's shape" in done.stderr


def test_a_tensor_that_cannot_be_read_does_not_hide_the_rest(ask, file_of, normal):
    x = normal(2, 32)
    actual = file_of(a=quantize(x, "mxfp4").but(scales=None), b=x)
    rows = ask("compare", actual, file_of(a=x, b=x), status=2)["tensors"]
    assert [(row["name"], row["match"]) for row in rows] == [("a", False), ("b", True)]


def test_the_map_and_the_plot_show_where(narrowfp_cli, file_of, normal, tmp_path):
    expected = normal(128, 128)
    actual = expected.copy()
    actual[64:, 96:] = 0
    files, plot = (file_of(x=actual), file_of(x=expected)), tmp_path / "errors.png"
    text = narrowfp_cli("compare", *files, "--plot", plot, status=1).stdout
    marks = [line.split()[1] for line in text.splitlines()[-16:]]
    assert marks == ["." * 64] * 8 + ["." * 48 + "#" * 16] * 8

    picture = np.asarray(Image.open(plot).convert("RGB"))[:, :800]  # The legend lies beyond.
    clear, wrong = (np.nonzero((picture == c).all(-1)) for c in [(232, 238, 242), (36, 12, 66)])
    assert len(clear[0]) == 7 * len(wrong[0]) > 0
    assert (wrong[0].min() - clear[0].min(), wrong[1].min() - clear[1].min()) == (320, 480)

    done = narrowfp_cli("compare", *files, "--plot", tmp_path / "none/errors.png", status=2)
    assert "No such file" in done.stderr
    assert "end in .png" in narrowfp_cli("compare", *files, "--plot", files[0], status=2).stderr
    narrowfp_cli("compare", files[0], files[0], "--plot", plot)
    assert len(list(tmp_path.iterdir())) == 3


def test_a_comparison_that_was_not_meant_gets_a_hint(narrowfp_cli, file_of, normal):
    def report(actual, expected):
        return narrowfp_cli("compare", file_of(x=actual), file_of(x=expected), status=1).stdout

    x = normal(8, 64)
    assert "exchange them" in report(x, quantize(x, "bf16"))
    assert "holds integers" in report(quantize(x, "e4m3").elements.view(np.uint8), x)
    assert "--shape" in report(x.ravel(), x)
    assert "hint" not in report(x[1:], x) + report(x + normal(8, 64), x)


@pytest.mark.parametrize(
    ("name", "like"),
    [("fp8_tensor", []), ("nvfp4", []), ("nvfp4", ["--like", "compressed-tensors"])],
)
def test_the_hint_gives_a_shared_global_scale(narrowfp_cli, file_of, normal, tmp_path, name, like):
    source, quantized = file_of(x=normal(8, 64)), tmp_path / "quantized.safetensors"
    scale = 301.7 if like else 0.037
    narrowfp_cli("convert", source, quantized, "--to", name, "--global-scale", scale, *like)
    report = narrowfp_cli("compare", quantized, source, status=1).stdout
    hinted = report.partition("ACTUAL's global scale is ")[2].partition(",")[0]
    assert np.float32(hinted) == np.float32(scale)
    narrowfp_cli("compare", quantized, source, "--global-scale", hinted)


def test_a_mistyped_only_does_not_pass_for_a_match(ask, narrowfp_cli, file_of, normal):
    x = normal(4)
    files = file_of({"a[0]": x, "b": -x}), file_of({"a[0]": x, "b": x})
    assert ask("compare", *files, "--only", "a[0]")["match"]
    for command in (["compare", *files], ["inspect", files[0]]):
        done = narrowfp_cli(*command, "--only", "a*", "--only", "B", status=2)
        assert "no tensor matches 'B'" in done.stderr
