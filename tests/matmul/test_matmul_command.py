"""`narrowfp matmul` and `narrowfp units`, as a user meets them."""

import json

import numpy as np
import pytest
from narrow_oracle import DTYPES
from numpy_tensors import save
from product_files import read


@pytest.fixture
def here(narrowfp_cli, tmp_path):
    """Run a command line in a folder that has E4M3 matrices `a` and `b`."""
    random = np.random.default_rng(2)
    for name, rows in (("a", 24), ("b", 40)):
        values = random.normal(size=(rows, 256)).astype(DTYPES["e4m3"])
        save(tmp_path / f"{name}.safetensors", {name: values})

    def run(line, status=0):
        words = [f"{word}.safetensors" if len(word) == 1 else word for word in line.split()]
        return narrowfp_cli(*words, status=status, cwd=tmp_path)

    return run


def test_the_result_is_f32_and_named_d(here, tmp_path):
    here("matmul a b -o d --unit EXACT")
    a, b = (read(tmp_path / f"{name}.safetensors")[name].astype(float) for name in "ab")
    (name, d), *others = read(tmp_path / "d.safetensors").items()
    assert (name, others) == ("d", [])
    np.testing.assert_array_equal(d, (a @ b.T).astype(np.float32), strict=True)


def test_a_scale_may_be_a_number(here, tmp_path):
    here("matmul a b -o d --unit ada")
    here("matmul a b -o s --unit ada --a-scale 0.1 --b-scale -3e2")
    plain, scaled = (read(tmp_path / f"{name}.safetensors")["d"] for name in "ds")
    np.testing.assert_array_equal(scaled, plain * (np.float32(0.1) * np.float32(-300)), strict=True)


@pytest.mark.parametrize("order", ["any", "ascending"])
def test_compare_takes_the_bound(here, tmp_path, order):
    here("matmul a b -o e --unit exact")
    here(f"matmul a b --bound t --order {order} --unit hopper-wgmma")
    here("matmul a b -o d --unit hopper-wgmma --split-k=2")
    here("compare d e", status=1)
    here("compare d e --bound t")

    a = read(tmp_path / "a.safetensors")["a"].copy()
    a[:, 64:96] = 0
    save(tmp_path / "a.safetensors", {"a": a})
    here("matmul a b -o d --unit hopper-wgmma")
    here("compare d e --bound t", status=1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a b -o d", "name a unit with --unit"),
        ("a b --unit ada", "with -o"),
        ("a b -o d --unit hopper", "expected one of exact, f32-fma"),
        ("a b -o d --unit volta", "volta cannot multiply e4m3 by e4m3 into f32"),
        ("a b -o d --unit cdna3", "e4m3fnuz or e5m2fnuz"),
        ("a b -o d --unit cdna3 --accumulator f16", "cdna3 has no f16 accumulator"),
        ("a b -o d --unit hopper-wgmma --promote-every 48", "a step of this unit takes 32"),
        ("a b -o d --unit exact --split-k=2", "no promotion or splits"),
        ("a b -o d --unit ada --split-k=2 --split-every 64", "not both"),
        ("a b -o d --unit ada --acc a", "is [24, 256], but the product is [24, 40]"),
        ("a b -o d --unit ada --a-scale b", "A: its scales are [40, 256]"),
        ("a b -o a --unit ada", "a.safetensors is an input"),
        ("a b --bound b --unit ada", "b.safetensors is an input"),
        ("a b -o d --bound t --unit ada", "around the exact product"),
        ("a b -o d --unit ada --order any", "applies to --bound"),
        ("a b --bound t --unit ada --order down", "expected any or ascending"),
        ("a b --bound t --unit ada --to mxfp4", "signed float format"),
        ("a z -o d --unit ada", "z.safetensors"),
    ],
)
def test_refusals(here, tmp_path, line, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in here(f"matmul {line}", status=2).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_b_that_needs_transposing_is_named(here, tmp_path):
    save(tmp_path / "b.safetensors", {"b": read(tmp_path / "b.safetensors")["b"].T})
    assert "transpose B" in here("matmul a b -o d --unit ada", status=2).stderr


def test_units_says_what_each_row_rests_on(here):
    rows = json.loads(here("units --json").stdout)["units"]
    assert len(here("units").stdout.splitlines()) == 1 + len(rows)
    evidence = {}
    for row in rows:
        evidence.setdefault(row["unit"], set()).add(row["evidence"])
    assert evidence == {
        **{unit: {"definition"} for unit in ("exact", "f32-fma")},
        **{unit: {"hardware"} for unit in ("hopper-wgmma", "hopper-mma")},
        **{unit: {"hardware", "model"} for unit in ("volta", "ampere", "ada", "blackwell")},
        **{unit: {"model"} for unit in ("cdna2", "cdna3")},
    }
    assert {line.split()[0] for line in here("units ada").stdout.splitlines()} == {"unit", "ada"}
