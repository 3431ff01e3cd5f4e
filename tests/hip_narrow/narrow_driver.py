"""Calls hip_driver.cpp or cuda_driver.cpp on arrays, and makes inputs worth calling them on."""

import subprocess

import numpy as np
from narrow_oracle import DTYPES, bits_of, decode

HALVES = {"f16": "half", "bf16": "bfloat16"}  # As intrinsics spell them.
SPECIALS = [0, np.inf, np.nan, 1e-45, 1e-38, 1e6, 3.4e38]


def call(program, name, *arguments, result=np.uint8):
    """Each argument has a row for each call, or is a NumPy scalar. Returns a row for each."""
    count = len(arguments[0])
    whole = (np.full(count, each) if np.ndim(each) == 0 else each for each in arguments)
    columns = [np.ascontiguousarray(each).reshape(count, -1).view(np.uint8) for each in whole]
    records = np.hstack(columns).tobytes()
    done = subprocess.run([program, name], input=records, stdout=subprocess.PIPE, check=True)
    rows = np.frombuffer(done.stdout, result).reshape(count, -1)
    return rows[:, 0] if rows.shape[1] == 1 else rows


def codes_of(name, most=2048):
    """Every code of a narrow format; of a 16-bit one, a seeded sample and all that are special."""
    if bits_of(name) <= 8:
        return np.arange(2 ** bits_of(name), dtype=np.uint8).view(DTYPES[name])
    top = np.array([np.inf], DTYPES[name]).view(np.uint16)[0]
    edges = np.array([0, 1, 2, top - 2, top - 1, top, 0x7FFF], np.uint16)
    sample = np.random.default_rng(3).integers(0, 1 << 16, most, np.uint16)
    return np.concatenate([edges, edges | 0x8000, sample]).view(DTYPES[name])


def boundaries(name, dtype=np.float32):
    """Values of a format, the ties above them, and the neighbours of both; a multiple of 32."""
    codes = codes_of(name)
    after = codes.view(f"u{codes.itemsize}") + 1
    with np.errstate(all="ignore"):
        low, high = decode(codes, name), decode(after, name)
        before = decode(after - 2, name)
        ties = np.where(np.isfinite(high), (low + high) / 2, low + (low - before) / 2)
        points = np.concatenate([low, ties, SPECIALS, np.negative(SPECIALS)]).astype(dtype)
        infinity = dtype(np.inf)
        points = np.concatenate(
            [points, np.nextafter(points, infinity), np.nextafter(points, -infinity)]
        )
    return np.resize(points, -(-len(points) // 32) * 32)


def operands(name, count):
    """`count` arrays: all pairs of special codes, random codes, and values close to one another."""
    codes, random = codes_of(name), np.random.default_rng(4)
    specials = [grid.ravel() for grid in np.meshgrid(*[codes[:14]] * count)]
    close = (random.normal(size=(count, 2000))).astype(DTYPES[name])
    return [
        np.concatenate([s, random.permutation(codes), c])
        for s, c in zip(specials, close, strict=True)
    ]
