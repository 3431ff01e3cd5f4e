"""Each library's fastest way from an f32, bf16 or f16 matrix to a narrow format and back.

Where a library can write into memory that is already there, it is given some.
"""

import ctypes
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import ml_dtypes
import numkong
import numpy as np
import torch
from _capi import Library, Options, Tensor, TensorSize
from torchao.prototype.mx_formats import constants, mx_tensor, nvfp4_tensor

DTYPES = {
    "f32": np.float32,
    "bf16": ml_dtypes.bfloat16,
    "f16": np.float16,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e2m3": ml_dtypes.float6_e2m3fn,
    "e3m2": ml_dtypes.float6_e3m2fn,
    "e2m1": ml_dtypes.float4_e2m1fn,
}
TORCH_DTYPES = {
    "f32": torch.float32,
    "bf16": torch.bfloat16,
    "f16": torch.float16,
    "e4m3": torch.float8_e4m3fn,
    "e5m2": torch.float8_e5m2,
}
TORCHAO_ELEMENTS = {
    "mxfp8": torch.float8_e4m3fn,
    "mxfp6_e2m3": constants.DTYPE_FP6_E2M3,
    "mxfp4": torch.float4_e2m1fn_x2,
}


@dataclass
class RoundTrip:
    encode: Callable[[], object]
    decode: Callable[[], Any]  # Returns an array or a tensor of the wide format, or fills `out`.
    out: Any = None

    def values(self) -> np.ndarray:
        self.encode()
        decoded = self.decode()
        decoded = decoded if self.out is None else self.out
        if isinstance(decoded, torch.Tensor):
            return decoded.float().numpy()
        if isinstance(decoded, numkong.Tensor):
            decoded = numkong.astype(decoded, "f32")
        return np.asarray(decoded, np.float32)


def aligned(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.ones(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)


def as_torch(array: np.ndarray, name: str) -> torch.Tensor:
    return torch.from_numpy(array.view(np.uint8)).view(TORCH_DTYPES[name])


def with_narrowfp(
    library: Library, x: np.ndarray, wide: str, narrow: str, **options: int
) -> RoundTrip:
    def tensor(name: str, data: np.ndarray | None) -> Tensor:
        view = Tensor(library.find_format(name).format, 2, x.shape)
        size = TensorSize()
        library.tensor_measure(size, view)
        data = aligned((size.data_bytes,), np.uint8) if data is None else data
        view.keeps = (data, aligned((size.scale_bytes,), np.uint8))
        view.data, view.scales = (array.ctypes.data for array in view.keeps)
        return view

    out = aligned(x.shape, x.dtype)
    source, codes, back = tensor(wide, x), tensor(narrow, None), tensor(wide, out)
    given_scale = 1.0 if narrow == "nvfp4" else 0.0
    encoding = Options(**{"threads": 1, "global_scale": given_scale, **options})
    decoding = Options(threads=encoding.threads)
    library.convert(codes, source, encoding)  # Checked once; the timed calls are bare.
    bare_convert = ctypes.PyDLL("libnarrowfp.so.0").nfp_convert  # The one that is loaded.
    encode, decode = (
        partial(bare_convert, *map(ctypes.byref, arguments), None)
        for arguments in ((codes, source, encoding), (back, codes, decoding))
    )
    return RoundTrip(encode, decode, out)


def with_torch(x: np.ndarray, wide: str, narrow: str) -> RoundTrip | None:
    if narrow not in TORCH_DTYPES:
        return None
    source, back = as_torch(x, wide), as_torch(aligned(x.shape, x.dtype), wide)
    codes = as_torch(aligned(x.shape, DTYPES[narrow]), narrow)
    return RoundTrip(partial(codes.copy_, source), partial(back.copy_, codes))


def with_ml_dtypes(x: np.ndarray, wide: str, narrow: str) -> RoundTrip | None:
    if narrow not in DTYPES:
        return None
    codes, back = aligned(x.shape, DTYPES[narrow]), aligned(x.shape, x.dtype)
    cast = partial(np.copyto, casting="unsafe")
    return RoundTrip(partial(cast, codes, x), partial(cast, back, codes), back)


def with_numkong(x: np.ndarray, wide: str, narrow: str) -> RoundTrip | None:
    if narrow not in DTYPES or narrow == "e2m1":
        return None
    source = numkong.astype(x.astype(np.float32), wide)
    codes, back = numkong.astype(source, narrow), source.copy()
    return RoundTrip(
        partial(numkong.astype, source, narrow, out=codes),
        partial(numkong.astype, codes, wide, out=back),
    )


def with_ggml(x: np.ndarray, wide: str, narrow: str) -> RoundTrip | None:
    names = {
        "mxfp4": ("quantize_row_mxfp4", "dequantize_row_mxfp4"),
        "nvfp4": ("quantize_row_nvfp4", "dequantize_row_nvfp4"),
        "bf16": ("ggml_cpu_fp32_to_bf16", "ggml_cpu_bf16_to_fp32"),
        "f16": ("ggml_cpu_fp32_to_fp16", "ggml_cpu_fp16_to_fp32"),
    }
    if wide != "f32" or narrow not in names:
        return None
    ggml = ctypes.PyDLL(str(Path(os.environ["CONDA_ENVS"]) / "llama.cpp/lib/libggml-cpu.so"))
    ggml.ggml_cpu_init()
    codes, back = aligned(x.shape, np.uint16), aligned(x.shape, x.dtype)

    def call(name: str, *arrays: np.ndarray) -> Callable[[], object]:
        pointers = (array.ctypes.data_as(ctypes.c_void_p) for array in arrays)
        return partial(ggml[name], *pointers, ctypes.c_int64(x.size))

    return RoundTrip(call(names[narrow][0], x, codes), call(names[narrow][1], codes, back), back)


def with_torchao(x: np.ndarray, wide: str, narrow: str, compiled: bool = False) -> RoundTrip | None:
    source = as_torch(x, wide)
    if narrow == "nvfp4":
        encode, decode = nvfp4_tensor.nvfp4_quantize, nvfp4_tensor.NVFP4Tensor.dequantize
        encode_arguments: tuple[Any, ...] = (source,)
        decode_arguments: tuple[Any, ...] = (nvfp4_tensor.NVFP4Tensor.to_nvfp4(source),)
    elif narrow in TORCHAO_ELEMENTS:
        encode, decode = mx_tensor.to_mx, mx_tensor.to_dtype
        encode_arguments = (source, TORCHAO_ELEMENTS[narrow], 32)
        scales, codes = encode(*encode_arguments)
        decode_arguments = (codes, scales, TORCHAO_ELEMENTS[narrow], 32, source.dtype)
    else:
        return None
    if compiled:
        torch.compiler.reset()
        encode, decode = (torch.compile(f, fullgraph=True, dynamic=False) for f in (encode, decode))
    return RoundTrip(lambda: encode(*encode_arguments), lambda: decode(*decode_arguments))


def hold_peers_to_avx2() -> None:
    """PyTorch is held by ATEN_CPU_CAPABILITY; the packaged ggml and ml_dtypes use nothing wider."""
    for capability in ("skylake", "icelake", "genoa", "turin", "sapphire", "diamond"):
        numkong.disable_capability(capability)


PEERS: dict[str, Callable[[np.ndarray, str, str], RoundTrip | None]] = {
    "torch": with_torch,
    "torchao": with_torchao,
    "torchao compiled": lambda *job: with_torchao(*job, compiled=True),
    "ml_dtypes": with_ml_dtypes,
    "NumKong": with_numkong,
    "ggml": with_ggml,
}
