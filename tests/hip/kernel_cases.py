"""Inputs for each example kernel, and its results according to NumPy, ml_dtypes and gfloat.

A case's sizes are no multiples of a tile or a wave. Where `rtol` is 0, bits must be equal.
"""

from dataclasses import dataclass

import gfloat
import ml_dtypes
import numpy as np
from gfloat.formats import format_info_mxfp4_e2m1


@dataclass
class Case:
    arguments: list  # Numbers, and arrays that travel as files.
    results: list
    rtol: float = 0


def normal(rng, *shape):
    return rng.standard_normal(shape, np.float32)


def summed_in_order(a, b):
    """a @ b with each product and each sum rounded to f32."""
    return np.cumsum(a[:, :, None] * b[None], axis=1, dtype=np.float32)[:, -1]


def reduce(rng):
    x = rng.integers(-4000, 4000, (5, 1001)).astype(np.float32) / 8  # Exact in any order.
    return Case([1001, x], [x.sum(axis=1)])


def scan(rng):
    x = rng.integers(-1000, 1000, (3, 700), np.int32)
    return Case([700, x], [x.cumsum(axis=1, dtype=np.int32)])


def histogram(rng):
    data = rng.binomial(255, rng.random(50_001)).astype(np.uint8)
    return Case([data], [np.bincount(data, minlength=256).astype(np.uint32)])


def transpose(rng):
    x = normal(rng, 45, 70)
    return Case([70, x], [x.T])


def softmax(rng):
    x = normal(rng, 6, 333) + np.float32(200)  # exp(x) itself would overflow.
    weights = np.exp(x.astype(np.float64))
    y = weights / weights.sum(axis=1, keepdims=True)
    # A lane's 11 sums, 5 across the wave and a division cost half an ULP each; two expf, one each.
    return Case([333, x], [y.astype(np.float32)], rtol=11 * 2.0**-23)


def matmul(rng):
    a, b = normal(rng, 37, 50), normal(rng, 50, 21)
    return Case([50, 21, a, b], [summed_in_order(a, b)])


def compact(rng):
    x = normal(rng, 4, 205)
    kept = [np.pad(row[row > 0], (0, np.sum(row <= 0))) for row in x]
    return Case([205, x], [np.array(kept)])


def rms_norm(rng):
    x = (rng.integers(-100, 100, (11, 150)) / 2**14).astype(ml_dtypes.bfloat16)
    # The squares sum exactly, and are small enough for epsilon to show.
    wide = x.astype(np.float32)
    rms = np.sqrt((wide * wide).sum(axis=1, keepdims=True) / np.float32(150) + np.float32(1e-5))
    return Case([150, x], [(wide / rms).astype(ml_dtypes.bfloat16)])


def mx_quantize(rng):
    x = np.ldexp(normal(rng, 37, 32), rng.integers(-140, 120, (37, 1), np.int32))
    x[0] = 0
    x[1] = np.arange(-16, 16) / 4  # Ties.
    mxfp4, blocks = format_info_mxfp4_e2m1, []
    for values in x.astype(np.float64):
        scale = gfloat.compute_scale_amax(mxfp4.etype.emax, values)
        blocks.append(list(gfloat.encode_block(mxfp4, scale, values / scale)))
    scales, codes = np.hsplit(np.array(blocks, np.uint8), [1])
    return Case([x], [codes[:, 0::2] | codes[:, 1::2] << 4, scales])


def fp8_gemm(rng):
    a, b = ((normal(rng, rows, 70) * 50).astype(ml_dtypes.float8_e4m3fn) for rows in (35, 18))
    a_scales, b_scales = rng.random(35, np.float32), rng.random(18, np.float32)
    sums = summed_in_order(a.astype(np.float32), b.astype(np.float32).T)
    d = (sums * a_scales[:, None] * b_scales).astype(ml_dtypes.bfloat16)
    return Case([70, a, a_scales, b, b_scales], [d])


CASES = {
    make.__name__: make
    for make in [
        reduce,
        scan,
        histogram,
        transpose,
        softmax,
        matmul,
        compact,
        rms_norm,
        mx_quantize,
        fp8_gemm,
    ]
}


def check_example(name, run_program, folder):
    """Give `run_program` the arguments of the example `name`, and check the files it writes."""
    case = CASES[name](np.random.default_rng(4))
    words = []
    for position, argument in enumerate(case.arguments):
        if isinstance(argument, np.ndarray):
            argument.tofile(folder / f"in{position}")
        words.append(folder / f"in{position}" if isinstance(argument, np.ndarray) else argument)
    outputs = [folder / f"out{position}" for position in range(len(case.results))]
    run_program(*words, *outputs)
    for path, expected in zip(outputs, case.results, strict=True):
        actual = np.fromfile(path, expected.dtype).reshape(expected.shape)
        path.unlink()
        np.testing.assert_allclose(actual.astype(float), expected.astype(float), rtol=case.rtol)
        assert case.rtol or actual.tobytes() == expected.tobytes()
