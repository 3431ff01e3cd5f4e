"""Whatever two tensors hold, the search for a cause ends and the mismatches are counted right."""

import json

import numpy as np
import pytest
from numpy_tensors import BLOCKS, quantize, save

FORMATS = ["f64", "f32", "bf16", "f16", "e4m3", "e5m2fnuz", "e2m1", "e3m2", *BLOCKS]
SMALL = [(1, 1), (1, 33), (35, 1), (3, 35), (2, 3, 17), (300, 2, 3), (129, 131), (2, 1, 4097)]
LARGE = [(1, 70001), (70001, 1), (3, 66000), (2, 130, 1100), (9000, 1, 31)]


def random_pair(random, shapes):
    shape = shapes[random.integers(len(shapes))]
    x = random.standard_normal(shape, np.float32) * np.float32(2.0 ** random.integers(-20, 20))
    changed = [-x, 0 * x, x[..., ::-1], np.roll(x, 1, -2), x * x, np.abs(x)][random.integers(6)]
    changed.flat[-1] = 1  # NVFP4 has no scale for zeros alone.
    sides = [quantize(side, random.choice(FORMATS)) for side in (changed, x)]
    if random.integers(2):
        sides[1] = quantize(x, sides[0].format)
    values = [side.values() for side in sides]
    for side in values:
        side.flat[random.integers(x.size, size=random.integers(3))] = random.choice(
            [np.nan, np.inf]
        )
    differing = np.sum((values[0] != values[1]) & ~(np.isnan(values[0]) & np.isnan(values[1])))
    return (*sides, None) if random.integers(2) else (*values, differing)


@pytest.mark.parametrize(("shapes", "count"), [(SMALL, 60), (LARGE, 6)], ids=["small", "large"])
def test_random_pairs(narrowfp_cli, tmp_path, shapes, count):
    pairs = [random_pair(np.random.default_rng(seed), shapes) for seed in range(count)]
    files = [
        save(tmp_path / f"{side}.safetensors", {str(n): p[side] for n, p in enumerate(pairs)})
        for side in (0, 1)
    ]
    rows = json.loads(narrowfp_cli("compare", *files, "--json", status=1).stdout)["tensors"]
    assert len(rows) == count
    for row in rows:
        assert pairs[int(row["name"])][2] in (None, row["mismatches"])
        assert all(0 < cause["share"] <= 1 for cause in row["causes"])
