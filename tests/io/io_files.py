"""Files built and taken apart without narrowfp, from the formats' own descriptions."""

import json
import struct

import ml_dtypes
import numpy as np

DTYPES = {
    "BOOL": np.bool_,
    **{f"{kind}{bits}": f"<{kind.lower()}{bits // 8}" for kind in "IU" for bits in (8, 16, 32, 64)},
    **{f"F{bits}": f"<f{bits // 8}" for bits in (16, 32, 64)},
    "C64": np.complex64,
    "BF16": ml_dtypes.bfloat16,
    "F8_E4M3": ml_dtypes.float8_e4m3fn,
    "F8_E5M2": ml_dtypes.float8_e5m2,
    "F8_E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
    "F8_E5M2FNUZ": ml_dtypes.float8_e5m2fnuz,
    "F8_E8M0": ml_dtypes.float8_e8m0fnu,
}
E4M3 = ml_dtypes.float8_e4m3fn


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def safetensors_bytes(header, data=b""):
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def load(path):
    """Read a safetensors file through the real package, whose NumPy side lacks narrow floats."""
    from safetensors import deserialize

    return {
        name: np.frombuffer(array["data"], DTYPES[array["dtype"]]).reshape(array["shape"])
        for name, array in deserialize(path.read_bytes())
    }


def save(path, arrays):
    from safetensors.numpy import save_file

    save_file(arrays, path)
    return path


def save_model(folder, shards, config=None):
    """Write a folder with an index, from a dict of arrays for each shard."""
    folder.mkdir()
    weight_map = {}
    for number, arrays in enumerate(shards, 1):
        name = f"model-{number:05}-of-{len(shards):05}.safetensors"
        save(folder / name, arrays)
        weight_map |= dict.fromkeys(arrays, name)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": weight_map}))
    if config is not None:
        (folder / "config.json").write_text(json.dumps(config))
    return folder


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


def unpack(packed, dtype, bits):
    """Decode rows of codes that are packed from the lowest bit."""
    stream = np.unpackbits(packed, axis=-1, bitorder="little")
    stream = stream[..., : stream.shape[-1] // bits * bits].reshape(*packed.shape[:-1], -1, bits)
    return np.packbits(stream, axis=-1, bitorder="little")[..., 0].view(dtype).astype(np.float32)


def fp4(packed):
    return unpack(packed, ml_dtypes.float4_e2m1fn, 4)


def e8m0(scales):
    return np.repeat(np.exp2(scales.astype(np.float32) - 127), 32, axis=-1)


def gguf_bytes(tensors, *, alignment=32, count=None, data=bytes(64)):
    """Each tensor is (name, dimensions with the row's first, type, offset)."""

    def text(value):
        return struct.pack("<Q", len(value)) + value.encode()

    head = b"GGUF" + struct.pack("<IQQ", 3, len(tensors) if count is None else count, 2)
    head += text("words") + struct.pack("<IIQ", 9, 8, 2) + text("a") + text("bc")
    head += text("general.alignment") + struct.pack("<II", 4, alignment)
    for name, extents, kind, offset in tensors:
        head += text(name) + struct.pack(
            f"<I{len(extents)}QIQ", len(extents), *extents, kind, offset
        )
    return head + bytes(-len(head) % 32) + data
