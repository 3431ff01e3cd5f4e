"""NVIDIA's matrix units in NumPy, from their published model."""

import numpy as np
from narrow_oracle import widen

# Products in a step, bits kept when they are aligned, and bits kept in the sum.
UNITS = {
    ("hopper-wgmma", "e4m3"): (32, 13, 13),
    ("ada", "e4m3"): (16, 13, 13),
    ("ampere", "bf16"): (8, 24, 23),
    ("hopper-wgmma", "f16"): (16, 25, 23),
    ("volta", "f16"): (4, 23, 23),
}
LEAST_EXPONENT = {"e4m3": -6, "f16": -14, "bf16": -126}


def exponents(x, least=-126):
    return np.where(x == 0, -1000, np.maximum(np.frexp(x)[1] - 1, least))


def cut(x, exponent):
    unit = 2.0 ** np.maximum(exponent, -300)
    return np.trunc(x / unit) * unit


def product(a, b, unit, name, promote_every=None):
    length, aligned_bits, kept_bits = UNITS[unit, name]
    a, b = widen(a)[:, None], widen(b)[None]
    total = np.zeros((a.shape[0], b.shape[1]), np.float32)
    held = np.zeros(total.shape)
    for end in range(length, a.shape[-1] + 1, length):
        x, y = a[..., end - length : end], b[..., end - length : end]
        tops = exponents(x, LEAST_EXPONENT[name]) + exponents(y, LEAST_EXPONENT[name])
        last = np.maximum(tops.max(-1), exponents(held)) - aligned_bits
        held = cut(x * y, last[..., None]).sum(-1) + cut(held, last)
        held = cut(held, exponents(held) - kept_bits)
        if end == a.shape[-1] or (promote_every and end % promote_every == 0):
            total, held = total + held.astype(np.float32), 0 * held
    return total
