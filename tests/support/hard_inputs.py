"""Inputs on which quantisers part ways. Each is a matrix of 128 columns, in a source format."""

import functools

import ml_dtypes
import numpy as np
from bitwise import bits
from narrow_oracle import DTYPES

COLUMNS = 128
KINDS = ["random", "ties", "zero", "all-zero", "tiny", "huge", "nan", "inf"]


def with_neighbours(values, reach=1):
    steps = np.arange(-reach, reach + 1)
    codes = bits(values)
    near = (codes[:, None].astype(np.int64) + steps).astype(codes.dtype).view(values.dtype).ravel()
    return near[np.isfinite(near) & (near > 0)]


def blocks_under(largest, seed):
    """A row for each largest magnitude, which every 16 elements hold once."""
    random = np.random.default_rng(seed)
    largest = np.resize(largest, -(-largest.size // 128) * 128)
    shape = largest.size, COLUMNS
    top = largest.astype(np.float64)[:, None]
    # Few significant bits make ties in every element format.
    ties = random.integers(-32, 33, shape) / 2.0 ** random.integers(5, 12, shape)
    rows = np.where(
        random.random(shape) < 0.5,
        ties * 2.0 ** np.floor(np.log2(top)),
        random.uniform(-1, 1, shape) * top / 2.0 ** random.choice([0, 0, 3, 12, 30], shape),
    )
    rows[:, 5::16] = top * random.choice([-1, 1], (largest.size, COLUMNS // 16))
    return rows.astype(largest.dtype)


def thresholds(source, exponents):
    """The largest magnitudes at which some rule changes its scale."""
    fractions = [1, 1.25, 1.5, 1.75, 1.875, 1.9375, 2 - 2**-7, 2 - 2**-9]
    values = np.outer(2.0 ** np.array(exponents), fractions).ravel().astype(DTYPES[source])
    return with_neighbours(values, 4 if source == "f32" else 1)


@functools.cache
def make(kind, source):
    limits = ml_dtypes.finfo(DTYPES[source])
    random = np.random.default_rng(1)
    if kind == "tiny":
        exponents = range(
            limits.minexp - limits.nmant, limits.minexp + 18, 3 if source == "f32" else 1
        )
        return blocks_under(thresholds(source, exponents), 2)
    if kind == "huge":
        return blocks_under(thresholds(source, range(limits.maxexp - 3, limits.maxexp)), 3)
    if kind == "ties":
        # Under a largest magnitude of 2688 / 64, NVFP4's scales and elements have ties too.
        rows = blocks_under(thresholds(source, range(-10, 5)), 4)
        rows[0, 0] = 42
        return rows
    rows = random.standard_normal((256, COLUMNS)) * 2.0 ** random.uniform(-14, 3, (256, 1))
    if kind == "zero":
        rows[random.random(rows.shape) < 0.2] *= 0
        rows[:128] *= 0
    elif kind == "all-zero":
        rows *= 0
    elif kind != "random":
        rows[::3, 7] = {"nan": np.nan, "inf": np.inf}[kind]
    return rows.astype(DTYPES[source])
