"""load and save, against the safetensors package."""

import gc

import ml_dtypes
import narrowfp
import numpy as np
import pytest
import safetensors.numpy

VALUES = np.random.default_rng(4).normal(size=(4, 70)).astype(np.float32)


def test_load_reads_what_safetensors_wrote(tmp_path):
    arrays = {
        "w": VALUES,
        "é": np.arange(3),
        "empty": np.ones((0, 2), "f2"),
        "flag": np.array(True),
    }
    halves = VALUES.astype(ml_dtypes.bfloat16)
    safetensors.numpy.save_file(arrays | {"b": halves}, tmp_path / "a.safetensors")
    loaded = narrowfp.load(tmp_path / "a.safetensors")
    gc.collect()
    np.testing.assert_array_equal(loaded.pop("b").data, halves.view(np.uint16), strict=True)
    assert loaded.keys() == arrays.keys()
    for name, array in arrays.items():
        np.testing.assert_array_equal(loaded[name], array, strict=True)
    assert list(narrowfp.load(f"{tmp_path}/a.safetensors:w")) == ["w"]


def test_safetensors_reads_what_save_wrote(tmp_path):
    tensor = narrowfp.quantize(VALUES, "mxfp4")
    narrowfp.save(tmp_path / "a.safetensors", {"q": tensor, "t": VALUES.T})
    loaded = safetensors.numpy.load_file(tmp_path / "a.safetensors")
    for name, array in {"q": tensor.data, "q_scale": tensor.scales, "t": VALUES.T}.items():
        np.testing.assert_array_equal(loaded[name], array, strict=True)


@pytest.mark.parametrize(
    ("fmt", "keywords"),
    [
        ("e2m3", {"unpacked": True}),
        ("e4m3", {}),
        ("nvfp4", {}),
        ("nvfp4", {"like": "compressed-tensors"}),
        ("mxfp8", {"scale_layout": "nvidia"}),
        ("mxfp4", {"column_blocks": True}),
        ("fp8_tensor", {}),
        ("fp8_block", {}),
    ],
)
def test_a_tensor_comes_back(tmp_path, fmt, keywords):
    tensor = narrowfp.quantize(VALUES[:, :64], fmt, **keywords)
    narrowfp.save(tmp_path / "a.safetensors", tensor)
    loaded = narrowfp.load(tmp_path / "a.safetensors")["tensor"]
    assert loaded.format == fmt
    np.testing.assert_array_equal(loaded.dequantize(), tensor.dequantize(), strict=True)


def test_errors_are_pythons_with_the_librarys_message(tmp_path):
    path = tmp_path / "a.safetensors"
    with pytest.raises(OSError, match=r"a\.safetensors.*No such file"):
        narrowfp.load(path)
    path.write_bytes(b"\xff" * 16)
    with pytest.raises(ValueError, match=r"a\.safetensors"):
        narrowfp.load(path)
    with pytest.raises(narrowfp.Error, match="q_scale"):
        narrowfp.save(path, {"q": narrowfp.quantize(VALUES, "mxfp4"), "q_scale": VALUES})
    with pytest.raises(ValueError, match="null character"):
        narrowfp.save(path, {"q\0r": VALUES})
    assert path.read_bytes() == b"\xff" * 16


def test_numpys_own_files_and_raw_bytes(tmp_path):
    narrowfp.save(tmp_path / "a.npy", VALUES)
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), VALUES, strict=True)
    np.savez_compressed(tmp_path / "a.npz", w=VALUES.T)
    np.testing.assert_array_equal(narrowfp.load(tmp_path / "a.npz")["w"], VALUES.T, strict=True)

    fp8 = VALUES.astype(ml_dtypes.float8_e5m2)
    fp8.tofile(tmp_path / "a.bin")
    described = {"format": "e5m2", "shape": (4, 70)}
    (loaded,) = narrowfp.load(tmp_path / "a.bin", **described).values()
    np.testing.assert_array_equal(loaded.dequantize(), fp8.astype(np.float32), strict=True)
    narrowfp.convert_checkpoint(tmp_path / "a.bin", tmp_path / "b.npy", "f32", **described)
    np.testing.assert_array_equal(np.load(tmp_path / "b.npy"), fp8.astype(np.float32), strict=True)
    assert narrowfp.compare_checkpoints(tmp_path / "a.bin", tmp_path / "a.npy", **described)
