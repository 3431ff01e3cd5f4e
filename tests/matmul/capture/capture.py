"""Records what an H100 computes. It needs the card, nvcc, PyTorch and safetensors.

    python3 tests/matmul/capture/capture.py tests/matmul/h100

With --large it records 24 times as much, for NARROWFP_CAPTURES to name in a test run.
"""

import argparse
import ctypes
import hashlib
import itertools
import json
import subprocess
import tempfile
from pathlib import Path

import capture_inputs as inputs
import numpy as np
import torch
from safetensors.numpy import save_file

FP8_PAIRS = list(itertools.product(("e4m3", "e5m2"), repeat=2))
TYPES = [
    *((a, b, d) for a, b in [("f16", "f16"), *FP8_PAIRS] for d in ("f32", "f16")),
    ("bf16", "bf16", "f32"),
    ("tf32", "tf32", "f32"),
]
SHAPES = [
    (128, 128, 2048),
    (208, 336, 1040),
    (512, 768, 1024),
    (1024, 1024, 4096),
    (16, 256, 8192),
    (128, 128, 32768),
]
TORCH_TYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "e4m3": torch.float8_e4m3fn}


def build(folder):
    source = Path(__file__).with_name("instructions.cu")
    target = "-gencode=arch=compute_90a,code=sm_90a"
    library = folder / "instructions.so"
    subprocess.run(
        ["nvcc", target, "-shared", "-Xcompiler=-fPIC", source, "-o", library], check=True
    )
    return ctypes.CDLL(library)


def on_gpu(codes):
    return torch.from_numpy(np.ascontiguousarray(codes).view(np.uint8)).cuda()


def run_instruction(library, name, a, b, c):
    padding = ((0, -len(a) % 64), (0, 0))
    buffers = [on_gpu(np.pad(c, padding)), on_gpu(np.pad(a, padding)), on_gpu(b)]
    pointers = [ctypes.c_void_p(buffer.data_ptr()) for buffer in buffers]
    status = library.run_instruction(name.encode(), *pointers, len(buffers[0]), len(b), a[0].nbytes)
    if status != 0:
        raise RuntimeError(f"{name}: CUDA error {status}")
    return buffers[0].cpu().numpy().view(c.dtype)[: len(a)]


def capture_instruction(library, family, m, n, steps):
    """Return tensors named A_B_ACCUMULATOR.KIND.{a,b,c,d}."""
    tensors = {}
    for (a_format, b_format, d_format), kind in itertools.product(TYPES, inputs.KINDS):
        types = f"{a_format}_{b_format}_{d_format}"
        name = f"{types}.{kind}."
        k = 32 * steps // np.dtype(inputs.FIELDS[a_format][2]).itemsize
        a = inputs.operand(name + "a", kind, a_format, d_format, (m, k))
        b = inputs.operand(name + "b", kind, b_format, d_format, (n, k))
        c = inputs.addend(name + "c", kind, d_format, (m, n))
        d = run_instruction(library, f"{family}_{types}", a, b, c)
        tensors |= {name + "a": a, name + "b": b, name + "c": c, name + "d": d}
    return tensors


def scaled_mm(shape, scaling, fast, output):
    m, n, k = shape
    a, a_scale = inputs.library_operand("a", "e4m3", m, k, scaling)
    b, b_scale = inputs.library_operand("b", "e4m3", n, k, scaling)
    a, b = (on_gpu(codes).view(torch.float8_e4m3fn) for codes in (a, b))
    a_scale, b_scale = (torch.from_numpy(scales).cuda() for scales in (a_scale, b_scale))
    if scaling == "block":
        a_scale = a_scale.T.contiguous().T
    options = {"out_dtype": TORCH_TYPES[output], "use_fast_accum": fast}
    return torch._scaled_mm(a, b.T, a_scale, b_scale.T, **options)


def capture_library(side):
    """Return a corner of each result, and notes with the digest of the whole."""
    corners, notes = {}, {}
    for case in itertools.product(
        SHAPES, ("tensor", "row", "block"), (True, False), ("f32", "bf16")
    ):
        (m, n, k), scaling, fast, output = case
        name = f"{m}x{n}x{k}.{scaling}.{'fast' if fast else 'promoted'}.{output}"
        try:
            with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as trace:
                d = scaled_mm(*case).float().cpu().numpy()
        except (RuntimeError, ValueError) as refusal:
            print(name, "refused:", str(refusal)[:80])
            continue
        kernels = [event.name[:100] for event in trace.events() if event.device_type.name == "CUDA"]
        corners[name] = d[:side, :side].copy()
        notes[name] = json.dumps(
            {
                "sha256": hashlib.sha256(d.tobytes()).hexdigest(),
                "kernels": [
                    kernel
                    for kernel in kernels
                    if "gemm" in kernel.lower()
                    or "nvjet" in kernel
                    or "splitk" in kernel.lower()
                    or "cutlass" in kernel
                ],
            }
        )
    return corners, notes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--large", action="store_true")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    origin = {"gpu": torch.cuda.get_device_name(), "torch": str(torch.__version__)}
    print(origin)

    with tempfile.TemporaryDirectory() as scratch:
        library = build(Path(scratch))
    sizes = (128, 96, 1) if arguments.large else (32, 16, 2)
    for family in ("mma", "wgmma"):
        tensors = capture_instruction(library, family, *sizes)
        save_file(tensors, arguments.folder / f"{family}.safetensors", origin)
    corners, notes = capture_library(128 if arguments.large else 16)
    save_file(corners, arguments.folder / "scaled_mm.safetensors", origin | notes)


if __name__ == "__main__":
    main()
