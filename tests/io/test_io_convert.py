"""`narrowfp convert`: what it converts, the conventions, and model folders."""

import json
import resource

import ml_dtypes
import numpy as np
import pytest
from io_files import E4M3, contents, e8m0, fp4, load, normal, save, save_model, unpack
from numpy.testing import assert_array_equal

random = np.random.default_rng(1)
PACKED = random.integers(0, 256, (4, 48), np.uint8)
POWERS = random.integers(120, 130, (4, 3), np.uint8)
FP4_SCALES = random.uniform(1, 400, (4, 6)).astype(E4M3)
FP8 = (normal(130, 200) * 50).astype(E4M3)
TILES = random.uniform(0.1, 2, (2, 2)).astype(np.float32)
GLOBAL = np.array(0.0123, np.float32)

MXFP4 = fp4(PACKED) * e8m0(POWERS)
BLOCK_SCALES = np.repeat(FP4_SCALES.astype(np.float32), 16, axis=-1)
QUARK_FP6 = {"quant_method": "quark", "global_quant_config": {"weight": {"dtype": "fp6_e3m2"}}}

# The convention, its arrays after "l.weight", their values, and the section of config.json.
CHECKPOINTS = [
    ("gpt-oss", {"_blocks": PACKED.reshape(4, 3, 16), "_scales": POWERS}, MXFP4, None),
    ("gpt-oss-original", {".blocks": PACKED.reshape(4, 3, 16), ".scales": POWERS}, MXFP4, None),
    ("quark", {"": PACKED, "_scale": POWERS}, MXFP4, None),
    (
        "quark",
        {"": PACKED, "_scale": POWERS[:, :2].copy()},
        unpack(PACKED, ml_dtypes.float6_e3m2fn, 6) * e8m0(POWERS[:, :2]),
        QUARK_FP6,
    ),
    ("compressed-tensors", {"_packed": PACKED, "_scale": POWERS}, MXFP4, None),
    (
        "compressed-tensors",
        {"_packed": PACKED, "_scale": FP4_SCALES, "_global_scale": GLOBAL.reshape(1)},
        fp4(PACKED) * (BLOCK_SCALES / GLOBAL),
        None,
    ),
    (
        "modelopt",
        {"": PACKED, "_scale": FP4_SCALES, "_scale_2": GLOBAL},
        fp4(PACKED) * (BLOCK_SCALES * GLOBAL),
        None,
    ),
    ("modelopt", {"": FP8, "_scale": GLOBAL}, FP8.astype(np.float32) * GLOBAL, None),
    (
        "deepseek",
        {"": FP8, "_scale_inv": TILES},
        FP8.astype(np.float32) * np.kron(TILES, np.ones((128, 128), np.float32))[:130, :200],
        None,
    ),
]


def named(arrays):
    return {f"l.weight{suffix}": array for suffix, array in arrays.items()}


def assert_same_arrays(got, expected):
    def described(arrays):
        return {name: (a.dtype, a.shape, a.tobytes()) for name, a in arrays.items()}

    assert described(got) == described(expected)


@pytest.mark.parametrize(("convention", "arrays", "expected", "section"), CHECKPOINTS)
def test_a_convention_is_read_and_written_without_loss(
    narrowfp_cli, read, tmp_path, convention, arrays, expected, section
):
    shards = [{name: array} for name, array in named(arrays).items()]
    model = save_model(tmp_path / "model", shards, {"quantization_config": section})
    listed = json.loads(narrowfp_cli("inspect", model, "--json").stdout)["tensors"]
    assert [(t["name"], t["convention"]) for t in listed] == [("l.weight", convention)]
    assert_array_equal(read(model, "--to", "f32")["l.weight"], expected)

    ours = tmp_path / "ours.safetensors"
    narrowfp_cli("convert", model, ours)
    np.testing.assert_equal(read(ours, "--to", "f32"), {"l.weight": expected})
    assert_same_arrays(read(ours, "--convention", convention), named(arrays))

    narrowfp_cli("convert", model, tmp_path / "again", "--convention", convention)
    (shard,) = (tmp_path / "again").glob("*.safetensors")
    save(shard, load(shard))  # Without our record, names, shapes and config must tell.
    assert_array_equal(read(tmp_path / "again", "--to", "f32")["l.weight"], expected)


def test_a_multiplier_becomes_a_divisor(narrowfp_cli, read, tmp_path):
    source = save(tmp_path / "in.safetensors", named(CHECKPOINTS[6][1]))
    out = tmp_path / "out.safetensors"
    assert (
        "inverted" in narrowfp_cli("convert", source, out, "--convention=compressed-tensors").stderr
    )
    divisor = (1 / GLOBAL).reshape(1)
    expected = {"_packed": PACKED, "_scale": FP4_SCALES, "_global_scale": divisor}
    assert_same_arrays(load(out), named(expected))
    assert read(out)["l.weight_scale_2"] == 1 / divisor


@pytest.mark.parametrize(
    ("arrays", "flags", "reason"),
    [
        ({"": PACKED, "_scale": POWERS[:, :2].copy()}, [], "give --format"),
        ({"_packed": PACKED}, [], "is missing"),
        ({"": FP8, "_scale_inv": TILES[:1]}, [], "misshapen"),
        ({"": PACKED, ".absmax": TILES}, [], "scaled by 'l.weight.absmax'"),
        ({"": FP8, "_scale_inv": TILES}, ["--convention=gpt-oss"], "has no fp8_block"),
        ({"": normal(2, 32), "_scale": normal(2)}, ["--to=mxfp4"], "would be used twice"),
        ({"": normal(2)}, ["--to=fp5"], "fp5"),
        ({"": normal(2)}, ["--to=i8"], "integer"),
        ({"": normal(2)}, ["--convention=awq"], "unknown convention"),
        ({"": normal(2)}, ["--to=f16", "--only=l.wieght"], "no tensor matches"),
    ],
)
def test_nothing_is_guessed(refusal, tmp_path, arrays, flags, reason):
    assert reason in refusal(save(tmp_path / "in.safetensors", named(arrays)), *flags)


def test_the_first_nan_is_named(refusal, tmp_path):
    array = np.zeros((2000, 1000), np.float16)
    array.flat[[1_234_567, 1_400_000]] = np.nan
    assert "element 1234567" in refusal(
        save(tmp_path / "in.safetensors", {"w": array}), "--to=e2m1"
    )


def test_what_is_left_alone_is_said(narrowfp_cli, tmp_path):
    arrays = {
        "w": normal(2, 32),
        "v": normal(2, 32),
        "bias": normal(2),
        "ids": np.eye(2, dtype=int),
    }
    source, out = save(tmp_path / "in.safetensors", arrays), tmp_path / "out.safetensors"
    notes = narrowfp_cli("convert", source, out, "--to=mxfp8", "--skip=v").stderr
    assert "(fewer than two dimensions): 'bias'" in notes
    assert "(integer or complex): 'ids'" in notes
    got = load(out)
    assert (got.pop("w").dtype, got.pop("w_scale").dtype) == (E4M3, np.uint8)
    del arrays["w"]
    assert_same_arrays(got, arrays)


def test_output_that_cannot_be_written(narrowfp_cli, tmp_path):
    source = save(tmp_path / "in.safetensors", {"a": normal(2), "b": normal(2)})
    (tmp_path / "link.safetensors").symlink_to(source)
    before = contents(tmp_path)
    for out, reason in [
        ("link.safetensors", "never overwritten"),
        ("missing/out.safetensors", "No such file"),
        (".", "it is a folder"),
        ("out.npy", "holds one tensor"),
        ("out.gguf", "writes no gguf"),
        ("config.json", "would not be JSON"),
        ("out.pt", "writes no PyTorch pickle"),
    ]:
        assert reason in narrowfp_cli("convert", source, tmp_path / out, status=2).stderr
    assert contents(tmp_path) == before


# ---- Folders ----


def allow_small_files():
    """Interrupt a conversion after its first shard."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


@pytest.fixture
def model(tmp_path):
    shards = [
        {"model.embed_tokens.weight": normal(8, 64), "model.layers.0.up.weight": normal(4, 64)},
        {"model.layers.1.up.weight": normal(256, 64, seed=1), "model.norm.weight": normal(64)},
        {"lm_head.weight": normal(8, 64, seed=2), "model.layers.1.odd.weight": normal(4, 40)},
    ]
    folder = save_model(tmp_path / "model", shards, {"hidden_size": 64, "dtype": "float32"})
    for name in ("tokenizer.json", "extra/notes.md", ".git/HEAD", "pytorch_model.bin"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(name)
    return folder


def test_a_folder_gets_its_index_config_and_other_files(narrowfp_cli, model, tmp_path):
    out, back = tmp_path / "out", tmp_path / "back"
    narrowfp_cli("convert", model, out, "--to", "mxfp4")
    assert contents(out).keys() == contents(model).keys() - {".git/HEAD", "pytorch_model.bin"}
    assert contents(out)["extra/notes.md"] == b"extra/notes.md"

    shards = {path.name: load(path) for path in out.glob("*.safetensors")}
    index = json.loads((out / "model.safetensors.index.json").read_text())
    assert index["weight_map"] == {name: shard for shard in shards for name in shards[shard]}
    sizes = [array.nbytes for arrays in shards.values() for array in arrays.values()]
    assert index["metadata"]["total_size"] == sum(sizes)
    packed = {name for name in index["weight_map"] if name.endswith("_packed")}
    assert packed == {f"model.layers.{layer}.up.weight_packed" for layer in (0, 1)}
    section = json.loads((out / "config.json").read_text())["quantization_config"]
    assert section["format"] == "mxfp4-pack-quantized"
    assert section["ignore"] == ["lm_head", "model.embed_tokens", "model.layers.1.odd"]
    narrowfp_cli("compare", out, model)

    narrowfp_cli("convert", out, back, "--to", "bf16")
    assert json.loads((back / "config.json").read_text()) == {
        "hidden_size": 64,
        "dtype": "bfloat16",
    }
    assert "not empty" in narrowfp_cli("convert", model, out, "--to=nvfp4", status=2).stderr
    assert "never overwritten" in narrowfp_cli("convert", model, model, status=2).stderr


@pytest.mark.parametrize(("to", "resumes"), [("mxfp4", True), ("nvfp4", False)])
def test_a_folder_resumes_only_the_same_conversion(narrowfp_cli, model, tmp_path, to, resumes):
    out, whole = tmp_path / "out", tmp_path / "whole"
    narrowfp_cli("convert", model, whole, "--to", to)

    narrowfp_cli("convert", model, out, "--to=mxfp4", status=2, preexec_fn=allow_small_files)
    (first,) = out.glob("*.safetensors")
    written = first.stat()
    assert "unfinished" in narrowfp_cli("inspect", out, status=2).stderr

    notes = narrowfp_cli("convert", model, out, "--to", to).stderr
    assert ("resuming: 1 of 3" in notes) == resumes
    assert (first.stat().st_ino == written.st_ino) == resumes
    assert contents(out) == contents(whole)


def test_each_shard_finds_its_scales_in_the_others(narrowfp_cli, read, tmp_path):
    shards = [
        {"a.weight": PACKED, "b.weight_scale_inv": TILES},
        {"b.weight": FP8, "a.weight_scale": POWERS},
    ]
    model, out = save_model(tmp_path / "model", shards), tmp_path / "out"
    first, second = sorted(model.glob("*.safetensors"))
    np.testing.assert_equal(read(first, "--to", "f32"), {"a.weight": MXFP4})

    narrowfp_cli("convert", model, out, "--to", "f32", status=2, preexec_fn=allow_small_files)
    assert "resuming: 1 of 2" in narrowfp_cli("convert", model, out, "--to", "f32").stderr
    np.testing.assert_equal(load(out / first.name), {"a.weight": MXFP4})
    np.testing.assert_equal(load(out / second.name), {"b.weight": CHECKPOINTS[-1][2]})
    narrowfp_cli("compare", out / second.name, second)
