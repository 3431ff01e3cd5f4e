"""Each producer's own code, called as its users call it.

A function here takes a tensor, a block format and a scale rule, and returns a `Result`.
"""

import ast
import contextlib
import ctypes
import functools
import math
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import Mock

import ml_dtypes
import numpy as np
import torch
from bitwise import bits

SOURCE_PACKAGES = Path(sys.prefix) / "sources"
ELEMENTS = {
    "mxfp8": ml_dtypes.float8_e4m3fn,
    "mxfp8_e5m2": ml_dtypes.float8_e5m2,
    "mxfp6_e2m3": ml_dtypes.float6_e2m3fn,
    "mxfp6_e3m2": ml_dtypes.float6_e3m2fn,
    "mxfp4": ml_dtypes.float4_e2m1fn,
    "nvfp4": ml_dtypes.float4_e2m1fn,
}


class Result(NamedTuple):
    codes: np.ndarray  # One to a byte.
    scales: np.ndarray
    global_scale: float | None = None


def to_torch(values):
    return torch.from_numpy(bits(values).copy()).view(getattr(torch, values.dtype.name))


def raw(tensor):
    unsigned = {1: torch.uint8, 2: torch.uint16, 4: torch.uint32}[tensor.element_size()]
    return tensor.contiguous().reshape(-1).view(unsigned).numpy()


def nibbles(packed):
    return np.stack([raw(packed) & 15, raw(packed) >> 4], -1)


def codes_of(values, name):
    """For a producer that leaves its rounded elements in floats."""
    if name == "mxint8":
        return bits((values * 64).numpy().astype(np.int8))
    return bits(values.float().numpy().astype(ELEMENTS[name]))


def block_shape(x, name):
    kind = name.split("_")[1]
    return {"tensor": x.shape, "row": (1, x.shape[1]), "block": (128, 128)}[kind]


def block_maxima(x, shape):
    tiles = x.reshape(x.shape[0] // shape[0], shape[0], x.shape[1] // shape[1], shape[1])
    return tiles.abs().amax((1, 3))


@functools.cache
def statements(path):
    return ast.parse((SOURCE_PACKAGES / path).read_text()).body


def borrow(path, *names, **scope):
    """Run some definitions of a file whose package needs a GPU, or much else, to be imported."""
    wanted = [
        node
        for node in statements(path)
        if getattr(node, "name", None) in names
        or (isinstance(node, ast.Assign) and getattr(node.targets[0], "id", None) in names)
    ]
    tree = ast.parse("from __future__ import annotations")
    tree.body += wanted
    scope |= {"torch": torch, "math": math}
    exec(compile(tree, path, "exec"), scope)
    return scope


def torchao(x, name, rule):
    from torchao.prototype.mx_formats import mx_tensor, nvfp4_tensor
    from torchao.quantization import quant_primitives as primitives

    if name == "nvfp4":
        scale = nvfp4_tensor.per_tensor_amax_to_scale(x.abs().max())
        scales, packed = nvfp4_tensor.nvfp4_quantize(x, per_tensor_scale=scale)
        return Result(nibbles(packed), raw(scales), scale.item())
    if name.startswith("fp8"):
        dtype = torch.float8_e4m3fnuz if name.endswith("fnuz") else torch.float8_e4m3fn
        scales = primitives._choose_scale_float8(x, list(block_shape(x, name)), dtype)
        return Result(raw(primitives._quantize_affine_float8(x, scales, dtype)), raw(scales))
    element = {
        "mxfp8": torch.float8_e4m3fn,
        "mxfp8_e5m2": torch.float8_e5m2,
        "mxfp4": torch.float4_e2m1fn_x2,
    }.get(name, name[2:])
    mode = [mx_tensor.ScaleCalculationMode(rule)] if rule else []
    scales, codes = mx_tensor.to_mx(x, element, 32, *mode)
    return Result(nibbles(codes) if name == "mxfp4" else raw(codes), raw(scales))


@functools.cache
def libggml():
    environments = Path(os.environ.get("CONDA_ENVS", Path(__file__).parents[2] / ".conda"))
    return ctypes.CDLL(environments / "llama.cpp/lib/libggml-base.so")


def call_ggml(function, values, output):
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in (values, output)]
    libggml()[function](*pointers, ctypes.c_int64(values.size))
    return output


def from_gguf_blocks(blocks, scales):
    runs = blocks[:, scales:].reshape(len(blocks) * scales, -1)
    return Result(np.concatenate([runs & 15, runs >> 4], -1), blocks[:, :scales])


def ggml(x, name, rule):
    elements, size, scales = (32, 17, 1) if name == "mxfp4" else (64, 36, 4)
    blocks = np.empty((x.numel() // elements, size), np.uint8)
    call_ggml(f"quantize_row_{name}_ref", x.float().numpy(), blocks)
    return from_gguf_blocks(blocks, scales)._replace(global_scale=1 if name == "nvfp4" else None)


def gguf(x, name, rule):
    from gguf import GGMLQuantizationType, quants

    blocks = quants.quantize(x.float().numpy(), GGMLQuantizationType.MXFP4)
    return from_gguf_blocks(blocks.reshape(-1, 17), 1)


def compressed_tensors(x, name, rule):
    from compressed_tensors.compressors import BaseCompressor
    from compressed_tensors.quantization import preset_name_to_scheme
    from compressed_tensors.quantization.utils import calculate_qparams, generate_gparam

    preset, compressor, shape = {
        "mxfp8": ("MXFP8A16", "mxfp8-quantized", (1, 32)),
        "mxfp6_e2m3": ("MXFP6A16", "mxfp6-pack-quantized", (1, 32)),
        "mxfp4": ("MXFP4A16", "mxfp4-pack-quantized", (1, 32)),
        "nvfp4": ("NVFP4A16", "nvfp4-pack-quantized", (1, 16)),
        "fp8_tensor": ("FP8", "float-quantized", x.shape),
        "fp8_row": ("FP8_DYNAMIC", "float-quantized", (1, x.shape[1])),
        "fp8_block": ("FP8_BLOCK", "float-quantized", (128, 128)),
    }[name]
    scheme = preset_name_to_scheme(preset, ["Linear"])
    state = {"weight": x}
    if name == "nvfp4":
        state["weight_global_scale"] = generate_gparam(x.min(), x.max())
    largest = block_maxima(x, shape).reshape(1) if name == "fp8_tensor" else block_maxima(x, shape)
    state["weight_scale"], state["weight_zero_point"] = calculate_qparams(
        -largest, largest, scheme.weights, state.get("weight_global_scale")
    )
    state = BaseCompressor.get_value_from_registry(compressor).compress(state, scheme)
    scales = state["weight_scale"]
    if name == "mxfp6_e2m3":
        stream = np.unpackbits(raw(state["weight_packed"]), bitorder="little").reshape(-1, 6)
        codes = np.packbits(stream, -1, bitorder="little")
    else:
        codes = nibbles(state["weight_packed"]) if "fp4" in name else raw(state["weight"])
    scales = raw(scales.float() if name.startswith("fp8") else scales)
    return Result(codes, scales, state["weight_global_scale"].item() if name == "nvfp4" else None)


@functools.cache
def modelopt_code():
    class Quantized:
        def __init__(self, shape, dtype, data):
            self._quantized_data = data

    folder = "modelopt/torch/quantization"
    helpers = "reduce_amax", "reduce_block_amax", "reduce_block_padding", "_FP8_DTYPES"
    scope = borrow(f"{folder}/utils/core_utils.py", *helpers, F=torch.nn.functional)
    scope |= borrow(f"{folder}/utils/numeric_utils.py", "E2M1_MAX", "E4M3_MAX")
    scope |= {"BaseQuantizedTensor": Quantized, "DTensor": Quantized}
    scope["_refuse_dtensor"] = lambda *_: None
    for kind in "MXFP4", "MXFP8", "NVFP4", "FP8":
        names = f"{kind}QTensor", "e2m1_bounds", "_cast_per_block_scale_to_fp8"
        scope |= borrow(f"{folder}/qtensor/{kind.lower()}_tensor.py", *names, **scope)
    quantizers = f"{folder}/nn/modules/tensor_quantizer.py"
    scope |= borrow(
        quantizers, "TensorQuantizer", nn=torch.nn, warnings=warnings, contextlib=contextlib
    )
    scope |= borrow("modelopt/torch/export/quant_utils.py", "get_scaling_factor")
    return SimpleNamespace(**scope)


def modelopt_export_scales(largest):
    """The f32 scales that are exported for an E4M3 quantizer that has seen `largest`."""

    class Calibrated(modelopt_code().TensorQuantizer):
        __init__ = torch.nn.Module.__init__
        __setattr__ = object.__setattr__
        amax, axis, block_sizes, is_enabled, _num_bits = largest, (0, 1), None, True, (4, 3)

    return modelopt_code().get_scaling_factor(Calibrated())


def modelopt(x, name, rule):
    code = modelopt_code()
    if name == "nvfp4":
        tensor, scales, scale = code.NVFP4QTensor.quantize(x, 16)
        return Result(nibbles(tensor._quantized_data), raw(scales), scale.item())
    if name == "mxfp4":
        tensor, scales = code.MXFP4QTensor.quantize(x, 32)
        return Result(nibbles(tensor._quantized_data), raw(scales))
    if name == "mxfp8":
        tensor, scales = code.MXFP8QTensor.quantize(x)
    else:
        shape = block_shape(x, name)
        scales = modelopt_export_scales(block_maxima(x, shape))
        tensor, _ = code.FP8QTensor.quantize(x, scales, block_sizes=dict(enumerate(shape)))
    return Result(raw(tensor._quantized_data), raw(scales))


@functools.cache
def quark_rounding():
    """Quark's C++ rounding, without the minutes that its PyTorch extension takes to build."""
    source = """
        #include "mx/funcs.cuh"
        extern "C" void round_all(float *x, long count, int exponent, int fraction, float top) {
            while (count--) x[count] = fake_quantize_element(x[count], top, exponent, fraction, {});
        }"""
    with tempfile.TemporaryDirectory() as folder:
        include = SOURCE_PACKAGES / "quark/torch/kernel/hw_emulation/csrc"
        flags = ["-O2", "-shared", "-fPIC", f"-I{include}", "-include", "cstdint", "-xc++", "-"]
        subprocess.run(["g++", *flags, "-o", f"{folder}/q.so"], input=source.encode(), check=True)
        return ctypes.CDLL(f"{folder}/q.so").round_all


def quark_elements(scaled, name, code, dtype):
    if name == "mxint8":
        return codes_of((scaled * 64).round().clamp(-127, 127) / 64, name)
    top = code.calculate_qmin_qmax(dtype)[1]
    if name.startswith("mxfp8"):
        return codes_of(scaled.clamp(-top, top), name)
    exponent, fraction, _ = code.get_dtype_params(dtype)
    array = ctypes.c_void_p(scaled.data_ptr()), ctypes.c_long(scaled.numel())
    quark_rounding()(*array, exponent, fraction, ctypes.c_float(top))
    return codes_of(scaled, name)


@functools.cache
def quark_code():
    class Names:
        def __getattr__(self, name):
            return (name,)

    names = "even_round", "get_dtype_params", "calculate_qmin_qmax"
    scope = borrow("quark/torch/quantization/utils.py", *names, Dtype=Names(), _FORMAT_CACHE={})
    observers = "quark/torch/quantization/observer/observer.py"
    bases = {
        "BaseObserverBase": type("Base", (), {}),
        "nn": torch.nn,
        "abstractmethod": lambda f: f,
    }
    scope |= borrow(observers, "ObserverBase", **scope | bases)
    names = [f"real_quantize_fp8_per_{kind}_with_scale" for kind in ("tensor", "channel")]
    scope |= borrow("quark/torch/kernel/hw_emulation/hw_emulation_interface.py", *names)
    return SimpleNamespace(**scope)


def quark(x, name, rule):
    code = quark_code()

    def scales_for(largest, dtype, kind, first_level=None):
        observer = SimpleNamespace(
            qspec=SimpleNamespace(dtype=dtype, mx_element_dtype=None),
            scale_calculation_mode=rule,
            scale_torch_dtype=torch.float32,
            quant_max_first_level=first_level,
        )
        return code.ObserverBase.get_scale(observer, largest, 2.0**-23, kind).float()

    e4m3, fp8 = code.Dtype.fp8_e4m3, (torch.float8_e4m3fn, 448)
    if name == "fp8_tensor":
        scale = scales_for(x.abs().max(), e4m3, "float32")
        return Result(raw(code.real_quantize_fp8_per_tensor_with_scale(x, scale, *fp8)), raw(scale))
    if name == "fp8_row":
        scales = scales_for(x.abs().amax(1), e4m3, "float32")
        codes = code.real_quantize_fp8_per_channel_with_scale(x, scales, 0, *fp8)
        return Result(raw(codes), raw(scales))

    dtype = ({"mxfp8": "fp8_e4m3"}.get(name, name[2:]),)
    blocks = x.reshape(-1, 16 if name == "nvfp4" else 32)
    largest = blocks.abs().amax(1, keepdim=True)
    if name == "nvfp4":
        scale = scales_for(largest.max(), e4m3, "float32", first_level=6.0)
        wanted = scales_for(largest, dtype, "float32")
        stored = code.real_quantize_fp8_per_tensor_with_scale(wanted, scale, *fp8)
        scales = stored.float() * scale
        scaled = blocks.float() / scales.masked_fill(scales == 0, 2.0**-23)
        return Result(quark_elements(scaled, name, code, dtype), raw(stored), scale.item())
    scales = scales_for(largest, dtype, "e8m0")
    stored = (raw(scales) >> 23).astype(np.uint8)
    return Result(quark_elements(blocks.float() / scales, name, code, dtype), stored)


def transformer_engine(x, name, rule):
    folder = "transformer_engine/pytorch/custom_recipes"
    if name != "nvfp4":
        choose = borrow(f"{folder}/reference_current_scaling.py", "_scale_from_amax_tensor")
        shape = block_shape(x, name)
        factors, scales, _ = choose["_scale_from_amax_tensor"](
            x.dtype,
            block_maxima(x, shape).float(),
            torch.float8_e4m3fn,
            eps=0.0,
            pow_2_scales=name == "fp8_block",
        )
        factors = factors.repeat_interleave(shape[0], 0).repeat_interleave(shape[1], 1)
        return Result(raw((x.float() * factors).to(torch.float8_e4m3fn)), raw(scales))

    path = f"{folder}/reference_nvfp4.py"
    names = [
        getattr(node, "name", None) or node.targets[0].id
        for node in statements(path)
        if isinstance(node, ast.FunctionDef | ast.Assign)
    ]
    dtypes = SimpleNamespace(cast=lambda dtype: dtype, kFloat8E4M3="e4m3", kFloat8UE5M3="ue5m3")
    scope = {"DType": dtypes, "Quantizer": object, "gemm": Mock()}
    code = borrow(path, "NVFP4QuantizerRef", *names, **scope)
    largest = x.abs().max().float()
    packed, scales = code["NVFP4QuantizerRef"]._quantize_blockwise_reference(
        x, largest, 16, 1, pow_2_scales=False, eps=0.0
    )
    # The reference drops the sign of a scaled zero, which the kernel's cvt instruction keeps.
    signs = torch.signbit(x).numpy().reshape(-1, 2).astype(np.uint8) << 3
    scale = torch.div(torch.tensor(2688.0), largest).clamp(max=torch.finfo().max)
    return Result(nibbles(packed) | signs, raw(scales), scale.item() if largest else 1)
