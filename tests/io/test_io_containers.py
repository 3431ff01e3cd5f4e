"""Files that safetensors, NumPy and ml_dtypes write read the same here, and ours there."""

import json
import zipfile

import ml_dtypes
import numpy as np
import pytest
from io_files import DTYPES, E4M3, e8m0, fp4, load, normal, safetensors_bytes, save, unpack
from numpy.testing import assert_array_equal

NARROW = {
    "bf16": ml_dtypes.bfloat16,
    "e4m3": E4M3,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "e3m4": ml_dtypes.float8_e3m4,
    "e2m3": ml_dtypes.float6_e2m3fn,
    "e2m1": ml_dtypes.float4_e2m1fn,
}
ODD_TENSORS = {
    "scalar": np.array(1.5, np.float32),
    "empty": np.zeros((0, 3), np.float32),
    "no columns": np.zeros((3, 0), np.float32),
    "重み/größe": np.array([[6, -3, 1.5], [0, -6, 3]], np.float32),
}


def test_every_safetensors_dtype_is_kept_and_decoded(read, tmp_path):
    arrays = {name: np.array([[1, 2, 4], [8, 1, 2]]).astype(kind) for name, kind in DTYPES.items()}
    path = save(tmp_path / "in.safetensors", arrays)
    for name, array in read(path).items():
        assert array.dtype == arrays[name].dtype
        assert array.tobytes() == arrays[name].tobytes()
    for name in arrays.keys() - {"C64"}:
        got = read(f"{path}:{name}", "--to", "f64")[name]
        assert_array_equal(got, arrays[name].astype(np.float64), strict=True)


@pytest.mark.parametrize(
    ("dtype", "kind", "bits"),
    [
        ("F4", ml_dtypes.float4_e2m1fn, 4),
        ("F6_E2M3", ml_dtypes.float6_e2m3fn, 6),
        ("F6_E3M2", ml_dtypes.float6_e3m2fn, 6),
    ],
)
def test_sub_byte_dtypes_are_one_stream_of_bits(values, tmp_path, dtype, kind, bits):
    data = np.random.default_rng(0).integers(0, 256, 12 * bits // 8, np.uint8)
    header = {"w": {"dtype": dtype, "shape": [4, 3], "data_offsets": [0, data.size]}}
    (tmp_path / "in.safetensors").write_bytes(safetensors_bytes(header, data.tobytes()))
    assert_array_equal(values(tmp_path / "in.safetensors"), unpack(data, kind, bits).reshape(4, 3))


@pytest.mark.parametrize("ending", ["safetensors", "npz"])
@pytest.mark.parametrize("to", ["f16", "mxfp4", "nvfp4", "fp8_row", "fp8_tensor"])
def test_empty_scalar_and_non_ascii_tensors_go_both_ways(narrowfp_cli, read, tmp_path, ending, to):
    source, out = tmp_path / f"in.{ending}", tmp_path / f"out.{ending}"
    np.savez(source, **ODD_TENSORS) if ending == "npz" else save(source, ODD_TENSORS)
    narrowfp_cli("convert", source, out, "--to", to)
    theirs = dict(np.load(out)) if ending == "npz" else load(out)
    assert theirs["scalar"].shape == ()
    assert theirs["scalar"] == 1.5
    back = read(out, "--to", "f32")
    assert back.keys() == ODD_TENSORS.keys()
    for name, array in ODD_TENSORS.items():
        np.testing.assert_allclose(back[name], array, rtol=2**-22, strict=True)


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f4", ">f8", ">f2", ">i4", "|b1"])
def test_npy(values, tmp_path, version, order, dtype):
    array = np.array(normal(3, 4, 5) * 9, dtype, order=order)
    with (tmp_path / "in.npy").open("wb") as file:
        np.lib.format.write_array(file, array, version=(version, 0))
    assert_array_equal(values(tmp_path / "in.npy"), array)


@pytest.mark.parametrize("writer", [np.savez, np.savez_compressed])
def test_npz_in_fortran_order_over_many_pieces(read, tmp_path, writer):
    arrays = {"wide": np.asfortranarray(normal(2, 300, 500)), "count": np.arange(5)}
    writer(tmp_path / "in.npz", **arrays)
    np.testing.assert_equal(read(tmp_path / "in.npz"), arrays)


@pytest.mark.parametrize(("name", "kind"), NARROW.items())
def test_ml_dtypes_both_ways(narrowfp_cli, values, refusal, tmp_path, name, kind):
    source, theirs, ours = (tmp_path / f"{stem}.npy" for stem in ("source", "theirs", "ours"))
    narrow = normal(3, 5).astype(kind)
    np.save(theirs, narrow)
    if name in ("bf16", "e5m2"):
        assert_array_equal(values(theirs), narrow.astype(np.float64))
    else:
        assert "--format" in refusal(theirs)
    assert_array_equal(values(theirs, "--format", name), narrow.astype(np.float64))
    np.save(theirs, narrow.view(f"u{narrow.itemsize}"))
    assert_array_equal(values(theirs, "--format", name), narrow.astype(np.float64))

    np.save(source, normal(3, 5))
    narrowfp_cli("convert", source, ours, "--to", name)
    assert np.load(ours).tobytes() == narrow.tobytes()
    assert np.load(ours).view(kind).shape == narrow.shape
    assert_array_equal(values(ours), narrow.astype(np.float64))


def test_our_npz_is_a_sound_zip_with_codes_and_scales(narrowfp_cli, values, tmp_path):
    np.save(tmp_path / "w.npy", normal(4, 64))
    narrowfp_cli("convert", tmp_path / "w.npy", tmp_path / "out.npz", "--to", "mxfp4")
    assert zipfile.ZipFile(tmp_path / "out.npz").testzip() is None
    arrays = np.load(tmp_path / "out.npz")
    assert_array_equal(values(tmp_path / "out.npz"), fp4(arrays["w"]) * e8m0(arrays["w_scale"]))


@pytest.mark.parametrize(
    ("name", "kind", "dump"), [("e4m3", E4M3, np.int8), ("bf16", ml_dtypes.bfloat16, np.int16)]
)
def test_signed_integers_may_be_codes(values, tmp_path, name, kind, dump):
    np.save(tmp_path / "in.npy", np.array([-1.5, 0.25], kind).view(dump))
    assert_array_equal(values(tmp_path / "in.npy", "--format", name), [-1.5, 0.25])


def test_raw_bytes(values, refusal, tmp_path):
    path = tmp_path / "dump.bin"
    data = np.arange(102, 136, dtype=np.uint8)
    data.tofile(path)
    assert_array_equal(values(path, "--format", "e4m3"), data.view(E4M3).astype(np.float64))
    got = values(path, "--format", "e2m1", "--shape", "2,34")
    assert_array_equal(got, fp4(data.reshape(2, 17)))
    got = values(path, "--format", "mxfp4", "--shape", "2,32")
    assert_array_equal(got, fp4(data[:32].reshape(2, 16)) * e8m0(data[32:].reshape(2, 1)))
    assert "--format and --shape" in refusal(path)
    assert "34 bytes, but bf16 [4, 4] takes 32" in refusal(path, "--format=bf16", "--shape=4,4")


@pytest.mark.parametrize("to", ["nvfp4", "fp8_row", "e3m2"])
def test_raw_output_reads_back(narrowfp_cli, values, tmp_path, to):
    np.save(tmp_path / "w.npy", normal(3, 35))
    for out in ("out.raw", "out.safetensors"):
        narrowfp_cli("convert", tmp_path / "w.npy", tmp_path / out, "--to", to)
    got = values(tmp_path / "out.raw", "--format", to, "--shape", "3,35")
    assert_array_equal(got, values(tmp_path / "out.safetensors"))


def test_content_tells_the_container_when_the_name_does_not(narrowfp_cli, values, tmp_path):
    array = normal(2, 3)
    np.save(tmp_path / "w.npy", array)
    for ending in ("npy", "npz", "safetensors", "txt"):
        narrowfp_cli("convert", tmp_path / "w.npy", tmp_path / f"out.{ending}")
        assert_array_equal(values((tmp_path / f"out.{ending}").rename(tmp_path / "blob")), array)


def test_pickles_are_never_loaded(refusal, tmp_path):
    with zipfile.ZipFile(tmp_path / "pytorch_model.bin", "w") as archive:
        archive.writestr("pytorch_model/data.pkl", b"\x80\x02")
    (tmp_path / "model.pt").write_bytes(b"\x80\x02}q\x00.")
    for name in ("pytorch_model.bin", "model.pt"):
        assert "safetensors.torch.save_file" in refusal(tmp_path / name)
    np.save(tmp_path / "objects.npy", np.array([{}], object))
    assert "never loaded" in refusal(tmp_path / "objects.npy")


def test_layout_version_1_stays_readable(narrowfp_cli, read, root):
    """The fixture is never to be rewritten: users' files are like it."""
    path = root / "tests/io/layout-1.safetensors"
    arrays = load(path)
    nvfp4_scales = np.repeat(arrays["nvfp4_scale"].astype(np.float32), 16, axis=-1)
    expected = {
        "bf16": arrays["bf16"].astype(np.float32),
        "e2m1": fp4(arrays["e2m1"])[:, :35],
        "mxfp4": fp4(arrays["mxfp4"])[:, :35] * e8m0(arrays["mxfp4_scale"])[:, :35],
        "mxfp6_e3m2": unpack(arrays["mxfp6_e3m2"], ml_dtypes.float6_e3m2fn, 6)[:, :35]
        * e8m0(arrays["mxfp6_e3m2_scale"])[:, :35],
        "nvfp4": fp4(arrays["nvfp4"])[:, :35] * (nvfp4_scales[:, :35] * arrays["nvfp4_scale_2"]),
        "fp8_row": arrays["fp8_row"].astype(np.float32) * arrays["fp8_row_scale"],
    }
    np.testing.assert_equal(read(path, "--to", "f32"), expected)
    listed = json.loads(narrowfp_cli("inspect", path, "--json").stdout)["tensors"]
    assert {tensor["name"]: tensor["format"] for tensor in listed} == {n: n for n in expected}
