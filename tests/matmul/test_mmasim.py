"""Every unit that MMA-Sim models, against it, on ordinary values and at every edge."""

import itertools

import narrowfp
import numpy as np
import pytest
import torch
from capture import capture_inputs as inputs
from mmasim.amd import MFMA
from mmasim.nv_ptx import MMA, WGMMA, TCGen05MMA, TCGen05MMABlockScale
from narrow_oracle import DTYPES, assert_same, bits_of
from numpy_tensors import BLOCKS, Stored, packed

M, N, STEPS = 40, 32, 2
FP8 = ("e4m3", "e5m2")
F8F6F4 = (*FP8, "e2m3", "e3m2", "e2m1")
MX = ("mxfp8", "mxfp8_e5m2", "mxfp6_e2m3", "mxfp6_e3m2", "mxfp4")
SUMS = ("f32", "f16")
FNUZ = {"fp8": "e4m3fnuz", "bf8": "e5m2fnuz"}


def nvidia():
    """Yield our unit, the formats of A, B and C, and their model."""
    for d in SUMS:
        yield "volta", "f16", "f16", d, MMA("Volta", f"m8n8k4.{d}.f16.f16.{d}")
    for a, d, k in (
        ("f16", "f32", 16),
        ("f16", "f16", 16),
        ("bf16", "f32", 16),
        ("tf32", "f32", 8),
    ):
        for unit, gpu in (("ampere", "Ampere"), ("ada", "Ada Lovelace"), ("hopper-mma", "Hopper")):
            yield unit, a, a, d, MMA(gpu, f"m16n8k{k}.{d}.{a}.{a}.{d}")
        yield "hopper-wgmma", a, a, d, WGMMA("Hopper", f"m64n8k{k}.{d}.{a}.{a}")
        name = f"m64n8k{k}.kind::{a.removeprefix('b')}.{d}.{a}.{a}"
        yield "blackwell", a, a, d, TCGen05MMA("Blackwell", name)
    for a, b, d in itertools.product(FP8, FP8, SUMS):
        yield "ada", a, b, d, MMA("Ada Lovelace", f"m16n8k32.{d}.{a}.{b}.{d}")
        yield "hopper-wgmma", a, b, d, WGMMA("Hopper", f"m64n8k32.{d}.{a}.{b}")
    for (a, b), d in itertools.product(itertools.combinations_with_replacement(F8F6F4, 2), SUMS):
        yield "blackwell", a, b, d, TCGen05MMA("Blackwell", f"m64n8k32.kind::f8f6f4.{d}.{a}.{b}")
    for a, b in itertools.combinations_with_replacement(MX, 2):
        kind = "k64.kind::mxf4" if a == b == "mxfp4" else "k32.kind::mxf8f6f4"
        name = f"m128n8{kind}.block32.f32.{BLOCKS[a][0]}.{BLOCKS[b][0]}.ue8m0"
        yield "blackwell", a, b, "f32", TCGen05MMABlockScale("Blackwell", name)
    name = "m128n8k64.kind::mxf4nvf4.block16.f32.e2m1.e2m1.ue4m3"
    yield "blackwell", "nvfp4", "nvfp4", "f32", TCGen05MMABlockScale("Blackwell", name)


def amd():
    for unit, a, name in (
        ("cdna2", "f16", "16x16x16f16"),
        ("cdna2", "bf16", "16x16x16bf16_1k"),
        ("cdna2", "f32", "16x16x4f32"),
        ("cdna3", "f16", "16x16x16_f16"),
        ("cdna3", "bf16", "16x16x16_bf16"),
        ("cdna3", "f32", "16x16x4_f32"),
        ("cdna3", "tf32", "16x16x8_xf32"),
    ):
        yield unit, a, a, "f32", MFMA(unit.upper(), f"f32_{name}")
    for a, b in itertools.product(FNUZ, FNUZ):
        yield "cdna3", FNUZ[a], FNUZ[b], "f32", MFMA("CDNA3", f"f32_16x16x32_{a}_{b}")
    yield "f32-fma", "f32", "f32", "f32", MFMA("CDNA3", "f32_16x16x4_f32")


def elements(name, kind, fmt, accumulator, shape):
    if fmt in FNUZ.values():
        codes = inputs.operand(name, kind, fmt.removesuffix("fnuz"), accumulator, shape)
        is_kept = (codes != 0x80) | (kind == "specials")  # That is their NaN, not -0.
        return (codes * is_kept).view(DTYPES[fmt])
    if fmt in inputs.FIELDS:
        codes = inputs.operand(name, kind, fmt, accumulator, shape)
        return codes.view(DTYPES["f32" if fmt == "tf32" else fmt])
    codes = inputs.draw(name + kind, shape, 2 ** bits_of(fmt)).astype(np.uint8)
    if kind in ("sparse", "zeros"):
        codes *= inputs.draw(name + "kept", shape, 4 if kind == "sparse" else 16) == 0
    return codes.view(DTYPES[fmt])


def operand(name, kind, fmt, accumulator, shape):
    if fmt not in BLOCKS:
        values = elements(name, kind, fmt, accumulator, shape)
        return Stored(fmt.replace("tf32", "f32"), values, record={"format": fmt})
    element, scale, (_, block) = BLOCKS[fmt]
    blocks = (shape[0], shape[1] // block)
    if scale == "e4m3":
        scales = inputs.operand(name + "scale", kind, scale, "f32", blocks)
    else:
        ranges = {"wide": (0, 255), "underflow": (50, 70), "overflow": (176, 192)}
        low, high = ranges.get(kind, (120, 135))
        scales = (low + inputs.draw(name + "scale", blocks, high - low)).astype(np.uint8)
        scales[::9, 0] |= 255 * (kind == "specials")
    values = elements(name, kind, element, accumulator, shape)
    return Stored(fmt, values, scales.view(DTYPES[scale]), np.float32(1) if block == 16 else None)


def as_torch(array):
    codes = torch.from_numpy(np.ascontiguousarray(array).view(f"u{array.itemsize}"))
    if array.dtype == DTYPES["e2m1"]:
        return codes << 2
    return codes.view(getattr(torch, array.dtype.name, torch.uint8))


def simulate(model, a, b, c):
    """Chain the model's instruction along K."""
    d = as_torch(c)
    for step in range(STEPS):
        pieces = [np.hsplit(each.elements, STEPS)[step] for each in (a, b)]
        if getattr(model, "packing", 1) == 2:
            pieces = [packed(piece, 4) for piece in pieces]
        if a.scales is not None:
            pieces += [np.hsplit(each.scales, STEPS)[step] for each in (a, b)]
        x, y, *scales = map(as_torch, pieces)
        d = model(x, y.T, d, *scales[:1], *(each.T for each in scales[1:]))
    return d.numpy()


@pytest.mark.parametrize(
    ("unit", "a_format", "b_format", "accumulator", "model"),
    [pytest.param(*case, id="-".join(case[:4])) for case in (*nvidia(), *amd())],
)
def test_unit_agrees(multiply, unit, a_format, b_format, accumulator, model):
    torch.set_num_threads(1)
    k = STEPS * model.k
    for kind in inputs.KINDS:
        a = operand(f"{unit}.{kind}.a", kind, a_format, accumulator, (M, k))
        b = operand(f"{unit}.{kind}.b", kind, b_format, accumulator, (N, k))
        c = inputs.addend(f"{unit}.{kind}.c", kind, accumulator, (M, N)).view(DTYPES[accumulator])
        ours = multiply(a, b, unit, acc=c, accumulator=accumulator, to=accumulator)
        assert_same(ours, simulate(model, a, b, c), kind)


def test_torch_tensors_go_in_and_come_out():
    torch.manual_seed(3)
    a, b = torch.randn(2, 64, 32).to(torch.float8_e4m3fn)
    expected = WGMMA("Hopper", "m64n64k32.f32.e4m3.e4m3")(a, b.T, torch.zeros(64, 64))
    assert torch.equal(narrowfp.matmul(a, b, "hopper-wgmma"), expected)
    assert torch.equal(narrowfp.matmul(a, b, "hopper-wgmma", to="bf16"), expected.bfloat16())
