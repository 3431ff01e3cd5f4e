"""The same jobs in PyTorch: eager, compiled and, where it is installed, through torchao."""

import importlib.util
from collections.abc import Callable
from functools import partial
from typing import Any

import narrowfp
import torch

Jobs = dict[str, Callable[[], Any]]

HAS_TORCHAO = importlib.util.find_spec("torchao") is not None
E2M1_TIES = (0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5)

torch._dynamo.config.recompile_limit = 32


def versions() -> str:
    torchao = importlib.import_module("torchao").__version__ if HAS_TORCHAO else "not installed"
    return f"torch {torch.__version__}, torchao {torchao}"


def both_ways(name: str, function: Callable[..., Any], *arguments: Any) -> Jobs:
    return {
        f"{name}, eager": partial(function, *arguments),
        f"{name}, compiled": partial(torch.compile(function, dynamic=False), *arguments),
    }


def cast(x: torch.Tensor, dtype: torch.dtype) -> Jobs:
    return both_ways("torch", lambda values, to: values.to(to), x, dtype)


def equal(a: torch.Tensor, b: torch.Tensor) -> Jobs:
    jobs = both_ways("torch", lambda a, b: (a == b).all(), a, b)
    return {name: lambda job=job: bool(job()) for name, job in jobs.items()}


def allclose(a: torch.Tensor, b: torch.Tensor, rtol: float, atol: float) -> Jobs:
    compiled = torch.compile(lambda a, b: torch.isclose(a, b, rtol, atol).all(), dynamic=False)
    return {
        "torch, eager": lambda: torch.allclose(a, b, rtol, atol),
        "torch, compiled": lambda: bool(compiled(a, b)),
    }


def to_e2m1(scaled: torch.Tensor) -> torch.Tensor:
    size = scaled.abs()
    passed = (size >= tie if i % 2 else size > tie for i, tie in enumerate(E2M1_TIES))
    codes = sum(each.to(torch.uint8) for each in passed) + 8 * scaled.signbit().to(torch.uint8)
    pairs = codes.view(torch.int16)
    return (pairs | pairs >> 4).to(torch.uint8)


def from_e2m1(data: torch.Tensor) -> torch.Tensor:
    codes = torch.stack([data & 15, data >> 4], -1).int()
    return ((codes & 8) << 28 | (codes & 7) << 22).view(torch.float32) * 2.0**126


def to_mx(x: torch.Tensor, fp4: bool) -> tuple[torch.Tensor, torch.Tensor]:
    blocks = x.view(-1, 32).float()
    field = blocks.abs().amax(-1, keepdim=True).view(torch.int32) >> 23
    scales = (field - (2 if fp4 else 8)).clamp(min=0)
    scaled = blocks * ((254 - scales) << 23).view(torch.float32)
    codes = to_e2m1(scaled) if fp4 else scaled.clamp(-448, 448).to(torch.float8_e4m3fn)
    return codes, scales.to(torch.uint8)


def from_mx(data: torch.Tensor, scales: torch.Tensor, fp4: bool) -> torch.Tensor:
    values = from_e2m1(data) if fp4 else data.view(torch.float8_e4m3fn).float()
    return (values.view(-1, 32) * (scales.view(-1, 1).int() << 23).view(torch.float32)).bfloat16()


def to_nvfp4(x: torch.Tensor, global_scale: float) -> tuple[torch.Tensor, torch.Tensor]:
    blocks = x.view(-1, 16).float()
    wanted = blocks.abs().amax(-1, keepdim=True) / (6 * global_scale)
    scales = wanted.clamp(2**-9, 448).to(torch.float8_e4m3fn)
    return to_e2m1(blocks / (scales.float() * global_scale)), scales


def from_nvfp4(data: torch.Tensor, scales: torch.Tensor, global_scale: float) -> torch.Tensor:
    factors = scales.view(torch.float8_e4m3fn).view(-1, 1).float() * global_scale
    return (from_e2m1(data).view(-1, 16) * factors).bfloat16()


def through_torchao(x: torch.Tensor, made: narrowfp.Tensor) -> Jobs:
    from torchao.prototype.mx_formats import mx_tensor, nvfp4_tensor

    if made.format == "nvfp4":
        scale = torch.tensor(made.global_scale, device=x.device)
        return both_ways("torchao", nvfp4_tensor.nvfp4_quantize, x, 16, scale)
    elements = {
        "mxfp8": torch.float8_e4m3fn,
        "mxfp6_e2m3": "fp6_e2m3",
        "mxfp4": torch.float4_e2m1fn_x2,
    }
    if made.format not in elements:
        return {}
    return both_ways("torchao", mx_tensor.to_mx, x, elements[made.format], 32)


def quantize(x: torch.Tensor, made: narrowfp.Tensor) -> Jobs:
    jobs = through_torchao(x, made) if HAS_TORCHAO else {}
    if made.format == "nvfp4":
        jobs |= both_ways("torch", to_nvfp4, x, made.global_scale)
    elif made.format in ("mxfp8", "mxfp4"):
        jobs |= both_ways("torch", to_mx, x, made.format == "mxfp4")
    return jobs


def dequantize(made: narrowfp.Tensor) -> Jobs:
    if made.format == "nvfp4":
        return both_ways("torch", from_nvfp4, made.data, made.scales, made.global_scale)
    if made.format in ("mxfp8", "mxfp4"):
        return both_ways("torch", from_mx, made.data, made.scales, made.format == "mxfp4")
    return {}
