"""Faults planted by NumPy, across formats, shapes and the ways that a result reaches its user.

A planter takes a `Draw` and returns the faulty tensor, the right one and their source.
"""

import functools
import json
from collections import defaultdict
from dataclasses import dataclass

import ml_dtypes
import numpy as np
from narrow_oracle import DTYPES, widen
from numpy_tensors import (
    BLOCKS,
    Stored,
    element_of,
    largest,
    quantize,
    rounded,
    save,
    swizzled,
    tile_offsets,
    with_scales,
)

MX = ["mxfp4", "mxfp8", "mxfp8_e5m2", "mxfp6_e2m3", "mxfp6_e3m2"]
FP4 = ["mxfp4", "nvfp4", "e2m1"]
FP8 = ["e4m3", "e5m2", "e4m3fnuz"]
NARROW = [*MX, "nvfp4", "fp8_row", "fp8_block", *FP8, "e2m1"]
ALL = [*NARROW, "bf16", "f16"]
SHAPES = [(16, 64), (64, 64), (48, 160), (128, 128), (33, 96), (130, 256), (192, 576), (2, 32, 128)]

# What ACTUAL and EXPECTED are.
VIEWS = {
    "codes, source": lambda faulty, right, source: (faulty, source),
    "codes, codes": lambda faulty, right, source: (faulty, right),
    "floats, source": lambda faulty, right, source: (faulty.values(), source),
    "floats, floats": lambda faulty, right, source: (faulty.values(), right.values()),
    "floats, codes": lambda faulty, right, source: (faulty.values(), right),
}


class Draw:
    def __init__(self, seed, matrices):
        self.random, self.matrices = np.random.default_rng(seed), matrices
        self.notes = []

    def one_of(self, choices):
        self.notes.append(choices[self.random.integers(len(choices))])
        return self.notes[-1]

    def weights(self, shape):
        """A patch of a weight matrix, in bf16."""
        matrix = self.matrices[self.random.integers(len(self.matrices))]
        rows, columns = int(np.prod(shape[:-1])), shape[-1]
        top = self.random.integers(matrix.shape[0] - rows + 1)
        left = self.random.integers(matrix.shape[1] - columns + 1)
        return np.ascontiguousarray(matrix[top : top + rows, left : left + columns]).reshape(shape)

    def source(self, name, wide=None, shapes=SHAPES, peak=1):
        """Weights that fill `peak` times a plain format's range. In f32 they use every bit."""
        x = self.weights(self.one_of(shapes)).astype(np.float32)
        wide = wide or ("f32" if name in ("bf16", "f16") else self.one_of(["bf16", "f32"]))
        if wide == "f32":
            x *= self.random.uniform(0.9, 1.1, x.shape[-1]).astype(np.float32)
        if name == "e2m1":  # Scaled by its outliers, nearly all of it would be zero.
            x *= 2 ** np.round(np.log2(1.5 / x.std()))
        elif name not in BLOCKS and name != "bf16":
            x *= 2 ** np.floor(np.log2(peak * largest(name) / np.abs(x).max()))
        return x.astype(DTYPES[wide])

    def case(self, names, **how):
        name = self.one_of(names)
        source = self.source(name, **how)
        return name, source, quantize(source, name)


# ---- Layouts: each takes a tensor, and quantises as `make` does ----


def swap_neighbours(draw, source, make):
    tensor = make(source)
    return tensor.but(elements=tensor.elements[..., np.arange(source.shape[-1]) ^ 1])


def split_halves(draw, source, make):
    tensor = make(source)
    half = 8 if tensor.format == "nvfp4" else draw.one_of([8, 16])
    groups = tensor.elements.reshape(-1, *draw.one_of([(2, half), (half, 2)]))
    return tensor.but(elements=groups.swapaxes(1, 2).reshape(source.shape))


def transpose(draw, source, make):
    turned = np.ascontiguousarray(source.swapaxes(-1, -2))
    return make(
        turned.reshape(source.shape) if draw.one_of(["flat", "turned"]) == "flat" else turned
    )


def misplace_scales(draw, source, make):
    tensor = make(source)
    scales = tensor.scales
    order = draw.one_of(["nvidia", "amd", "transposed"])
    if order == "transposed":
        return tensor.but(scales=scales.swapaxes(-1, -2).reshape(scales.shape))
    offsets, padded = tile_offsets(order, *scales.shape[-2:])
    if padded == scales.shape and draw.one_of(["swizzled", "unswizzled"]) == "unswizzled":
        return tensor.but(scales=scales.ravel()[offsets])
    flat = swizzled(scales, order).reshape(*scales.shape[:-2], -1)
    return tensor.but(scales=flat[..., : offsets.size].reshape(scales.shape))


LAYOUTS = {
    "nibble-order": (swap_neighbours, FP4, SHAPES),
    "split-halves": (split_halves, FP4, SHAPES),
    "transposed": (transpose, ALL, SHAPES),
    "scale-layout": (misplace_scales, [*MX, "nvfp4"], [*SHAPES[1:], (256, 256), (256, 512)]),
}


def layout_planter(move, names, shapes):
    def plant(draw):
        name, source, right = draw.case(names, shapes=shapes)
        return move(draw, source, lambda x: quantize(x, name)), right, source

    return plant


# ---- Arithmetic ----


def reciprocal(draw):
    name, source, right = draw.case(["nvfp4", "nvfp4", "fp8_row", "fp8_block"])
    if name == "nvfp4":
        return right.but(global_scale=1 / right.global_scale), right, source
    return right.but(scales=1 / right.scales), right, source


def factor(draw):
    name, source, right = draw.case(ALL, peak=1 / 8)
    if name in ("e4m3", "e4m3fnuz") and draw.one_of(["twin", "factor"]) == "twin":
        twin = quantize(source, "e4m3" if name == "e4m3fnuz" else "e4m3fnuz")
        return right.but(elements=twin.elements.view(DTYPES[name])), right, source
    by = np.float32(draw.one_of([2, 0.5, 0.125, -1, 3, 1.4426950]))
    return quantize(source.astype(np.float32) * by, name), right, source


def scale_rule(draw):
    name, source, right = draw.case(MX)
    rule = draw.one_of(["even", "rceil", "ceil", "a step up"])
    if rule != "a step up":
        return quantize(source, name, rule), right, source
    stepped = draw.random.random(right.scales.shape) < 0.3
    scaled = right.but(scales=(right.scales.view(np.uint8) + stepped).view(DTYPES["e8m0"]))
    elements = rounded(source.astype(np.float32) / scaled.factors(), element_of(name))
    return scaled.but(elements=elements), right, source


def tie_rule(draw):
    name, source, right = draw.case([*MX, *FP8, "e2m1"], wide="bf16")
    rounding = draw.one_of(["nearest-away", "nearest-zero"])
    return quantize(source, name, rounding=rounding), right, source


def truncation(draw):
    name, source, right = draw.case(ALL)
    return quantize(source, name, rounding=draw.one_of(["zero", "down"])), right, source


def double_rounding(draw):
    name, source, right = draw.case([*MX, "nvfp4", *FP8, "e2m1"], wide="f32")
    through = DTYPES[draw.one_of(["f16", "bf16"])]
    return quantize(source.astype(through), name), right, source


def overflow(draw):
    name, source, right = draw.case([*FP8, "f16", "mxfp8", "mxfp8_e5m2"], peak=4)
    if name == "f16":  # It does not saturate by default.
        return right, quantize(source, name, saturate=False), source
    return quantize(source, name, saturate=False), right, source


def flush(draw):
    name = draw.one_of(["mxfp4", "nvfp4", "mxfp6_e2m3", "mxfp6_e3m2", *FP8, "e2m1", "f16"])
    source = draw.source(name, peak={"e5m2": 2**-26, "f16": 2**-26, "e2m1": 1}.get(name, 2**-9))
    right = quantize(source, name)
    early = draw.one_of(["before rounding", "after"]) == "before rounding"
    tested = with_scales(source, name) if early else right
    least_normal = float(ml_dtypes.finfo(right.elements.dtype).smallest_normal)
    elements = right.elements.copy()
    elements[np.abs(widen(tested.elements)) < least_normal] = 0
    return right.but(elements=elements), right, source


def unwritten(draw):
    name, source, right = draw.case(ALL)
    rows, columns = source.shape[-2:]
    elements = right.elements.copy()
    fill = draw.one_of([0, 0, 1, *([np.nan] if name in (*FP8, "bf16", "f16") else [])])
    place = draw.one_of(["tail", "last rows", "last columns", "tile"])
    if place == "tail":
        elements.reshape(-1)[-draw.random.integers(8, 300) :] = fill
    elif place == "last rows":
        elements[..., -draw.random.integers(1, 9) :, :] = fill
    elif place == "last columns":
        elements[..., -draw.random.integers(1, 33) :] = fill
    else:
        top, left = 16 * draw.random.integers(rows // 16), 32 * draw.random.integers(columns // 32)
        elements[..., top : top + 16, left : left + 32] = fill
    return right.but(elements=elements), right, source


# Once EXPECTED is rounded too, a double rounding leaves no mark.
WITH_SOURCE = ["codes, source", "floats, source"]
PLANTERS = {
    **{fault: (layout_planter(*how), list(VIEWS)) for fault, how in LAYOUTS.items()},
    "scale-reciprocal": (reciprocal, list(VIEWS)),
    "constant-factor": (factor, list(VIEWS)),
    "scale-rule": (scale_rule, list(VIEWS)),
    "tie-rule": (tie_rule, list(VIEWS)),
    "truncation": (truncation, list(VIEWS)),
    "double-rounding": (double_rounding, WITH_SOURCE),
    "overflow-mode": (overflow, list(VIEWS)),
    "flush-to-zero": (flush, list(VIEWS)),
    "unwritten": (unwritten, list(VIEWS)),
}


@dataclass
class Trial:
    actual: Stored | np.ndarray
    expected: Stored | np.ndarray
    causes: list
    notes: list
    options: tuple = ()


def differ(a, b):
    return not np.array_equal(a.values(), b.values(), equal_nan=True)


def with_fault(fault, draw):
    plant, views = PLANTERS[fault]
    while True:
        draw.notes = []
        faulty, right, source = plant(draw)
        if differ(faulty, right):
            break
    view = draw.one_of(views)
    # Without a named rule, a tensor that follows any one rule passes.
    options = ("--scale-rule", "floor") if fault == "scale-rule" else ()
    return Trial(*VIEWS[view](faulty, right, source), [fault], draw.notes, options)


def with_two_faults(draw):
    layout = draw.one_of(list(LAYOUTS))
    move, names, shapes = LAYOUTS[layout]
    fault, how, by = draw.one_of(
        [
            ("tie-rule", {"rounding": "nearest-away"}, 1),
            ("truncation", {"rounding": "zero"}, 1),
            ("constant-factor", {}, 2),
        ]
    )
    names = [name for name in names if name in (*MX, *FP8, "e2m1")]
    name, source, right = draw.case(names, wide="bf16", shapes=shapes, peak=1 / by)
    faulty = move(draw, source, lambda x: quantize(x.astype(np.float32) * by, name, **how))
    return Trial(
        *VIEWS[draw.one_of(WITH_SOURCE)](faulty, right, source), [layout, fault], draw.notes
    )


def with_noise(draw):
    """Errors that no fault made: added before rounding or after, everywhere or here and there."""
    name = draw.one_of([*ALL, "f32"])
    source = draw.source("bf16" if name == "f32" else name, shapes=SHAPES[:6])
    x = source.astype(np.float32)
    right = quantize(source, name)
    # Floats that went through a narrow format differ from their source for that real cause.
    view = draw.one_of([view for view in VIEWS if view != "floats, source"])
    kind = draw.one_of(["relative", "absolute", "unrelated"])
    share = 1 if kind == "unrelated" else draw.one_of([1, 1, 0.1, 0.003])
    for size in 10.0 ** np.arange(draw.one_of([-6, -4, -3, -2, -1]), 2):
        noise = draw.random.standard_normal(x.shape) * (draw.random.random(x.shape) < share)
        noisy = x + size * noise * (x if kind == "relative" else x.std())
        if kind == "unrelated":
            noisy = draw.random.permutation(x.ravel()).reshape(x.shape)
        if differ(faulty := quantize(noisy.astype(np.float32), name), right):
            return Trial(*VIEWS[view](faulty, right, source), [], [*draw.notes, size])
    return with_noise(draw)


def failures(narrowfp_cli, folder, trials):
    """Describe each trial in which the causes named are not exactly those planted."""
    batches = defaultdict(dict)
    for number, trial in enumerate(trials):
        batches[trial.options][f"t{number}"] = trial
    found = []
    for options, batch in batches.items():
        files = [
            save(folder / f"{side}.safetensors", {k: getattr(t, side) for k, t in batch.items()})
            for side in ("actual", "expected")
        ]
        rows = json.loads(narrowfp_cli("compare", *files, *options, "--json", status=1).stdout)
        assert len(rows["tensors"]) == len(batch)
        for row in rows["tensors"]:
            trial, named = batch[row["name"]], [cause["id"] for cause in row["causes"]]
            if named != trial.causes or row["match"]:
                found.append(f"{row['name']} {trial.notes}: {row['mismatches']} wrong, {named}")
    return found


KINDS = [*PLANTERS, "two faults", "noise"]


def check(narrowfp_cli, folder, matrices, kind, count):
    """At least 95% of the trials must name just what was planted; of noise, all must."""
    makers = {"two faults": with_two_faults, "noise": with_noise}
    make = makers.get(kind) or functools.partial(with_fault, kind)
    wrong = failures(narrowfp_cli, folder, [make(Draw([2, n], matrices)) for n in range(count)])
    print(f"{kind}: {count - len(wrong)} of {count} right", *wrong, sep="\n  ")
    assert len(wrong) <= (0 if kind == "noise" else count // 20)
