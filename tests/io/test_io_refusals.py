"""A bad file is a good one with one change. Each is refused at once, under a memory cap."""

import io
import json
import os
import struct
import subprocess
import zipfile

import numpy as np
import pytest
from io_files import gguf_bytes, normal, safetensors_bytes, save, save_model

CAPS = ["prlimit", f"--as={64 << 20}", "--cpu=2"]
F32, MXFP4 = 0, 39


@pytest.fixture
def capped(build, tmp_path):
    """Return the message with which a path is refused within the caps."""

    def convert(path, caps=CAPS):
        out = tmp_path / "out.safetensors"
        command = [*caps, build / "bin/narrowfp", "convert", path, out, "--to", "f16"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 2, done.stderr
        assert path.name in done.stderr
        assert not out.exists()
        return done.stderr

    return convert


def tensor(shape, start, end, dtype="F32"):
    return {"dtype": dtype, "shape": shape, "data_offsets": [start, end]}


def npy(shape="(2,)", data=bytes(8)):
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data


def npz(member, declared_size=None):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("w.npy", member)
        if declared_size:
            archive.filelist[0].file_size = declared_size
    return stream.getvalue()


GOOD = {
    "safetensors": safetensors_bytes({"w": tensor([2], 0, 8)}, bytes(8)),
    "npy": npy(),
    "npz": npz(npy()),
    "gguf": gguf_bytes([("w", [32], MXFP4, 0)], data=bytes(17)),
}
EMPTY = tensor([0], 0, 0)
BOMB = npy(data=bytes(8 << 20))
BAD = [
    ("safetensors", safetensors_bytes({"w": tensor([1 << 62, 4], 0, 0)}), "overflows"),
    ("safetensors", safetensors_bytes({"w": tensor([3], 0, 8)}, bytes(8)), "takes 12 bytes"),
    ("safetensors", safetensors_bytes({"w": tensor([1 << 38], 0, 1 << 40)}), "truncated"),
    ("safetensors", safetensors_bytes({"w": tensor([1] * 33, 0, 4)}, bytes(4)), "limit is 32"),
    ("safetensors", safetensors_bytes({"w": tensor([1], 0, 4, "F9")}, bytes(4)), "unknown dtype"),
    (
        "safetensors",
        safetensors_bytes({"a": tensor([2], 0, 8), "b": tensor([2], 4, 12)}, bytes(12)),
        "overlaps",
    ),
    (
        "safetensors",
        safetensors_bytes({"__metadata__": {"narrowfp.layout": "2"}}),
        "later narrowfp",
    ),
    (
        "safetensors",
        safetensors_bytes({"a": EMPTY, "b": EMPTY}).replace(b'"b"', b'"a"'),
        "two tensors",
    ),
    ("safetensors", safetensors_bytes({"a": EMPTY}).replace(b'"a"', b'"\xff"'), "bad JSON"),
    ("safetensors", safetensors_bytes({"a": EMPTY}).replace(b"}}", b"},"), "bad JSON"),
    ("safetensors", struct.pack("<Q", 4) + b"{}{}", "expected its end"),
    ("safetensors", GOOD["safetensors"] + b"x", "belong to no tensor"),
    ("safetensors", struct.pack("<Q", (1 << 64) - 1) + b"{}", "header claims"),
    ("safetensors", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ("npy", npy(f"({1 << 62}, 4)"), "overflows"),
    ("npy", npy(f"({1 << 70},)"), "overflows"),
    ("npy", npy(f"({1 << 40},)"), "truncated"),
    ("npy", npy("(-2,)"), "not negative"),
    ("npy", npy(str((1,) * 33)), "limit is 32"),
    ("npy", b"\x93NUMPY\2\0" + struct.pack("<I", 2 << 20), "limit is 1 MiB"),
    ("npz", npz(BOMB), "past its declared shape"),
    ("npz", npz(BOMB, declared_size=len(npy())), "inflates past its declared shape"),
    ("npz", npz(npy(f"({1 << 40},)"), declared_size=1 << 42), "cannot fit"),
    ("npz", npz(npy(data=b""), declared_size=len(npy())), "truncated"),
    ("gguf", gguf_bytes([], alignment=0), "power of two"),
    ("gguf", gguf_bytes([], count=(1 << 64) - 1), "cannot fit"),
    ("gguf", gguf_bytes([("w", [1 << 63, 2], F32, 0)]), "overflows"),
    ("gguf", gguf_bytes([("w", [1], F32, (1 << 64) - 32)]), "overflows"),
    ("gguf", gguf_bytes([("a", [16], F32, 0), ("b", [1], F32, 32)]), "overlaps"),
    ("gguf", gguf_bytes([("w", [33], MXFP4, 0)]), "whole blocks"),
    ("gguf", gguf_bytes([("w", [1], F32, 4)]), "alignment"),
]


@pytest.mark.parametrize("ending", GOOD)
def test_truncation_at_every_byte(narrowfp_cli, capped, tmp_path, ending):
    path = tmp_path / f"in.{ending}"
    path.write_bytes(GOOD[ending])
    narrowfp_cli("inspect", path)
    for size in reversed(range(len(GOOD[ending]))):
        os.truncate(path, size)
        assert "truncated" in capped(path), size


@pytest.mark.parametrize(
    ("ending", "data", "reason"), BAD, ids=[f"{ending}: {reason}" for ending, _, reason in BAD]
)
def test_bad_file(capped, tmp_path, ending, data, reason):
    (tmp_path / f"in.{ending}").write_bytes(data)
    assert reason in capped(tmp_path / f"in.{ending}")


def test_a_header_past_the_limit_or_the_memory(capped, tmp_path):
    path = tmp_path / "in.safetensors"
    path.write_bytes(struct.pack("<Q", 33 << 20))
    os.truncate(path, 34 << 20)
    assert "limit is 32 MiB" in capped(path)
    header = b'{"w":[' + b"[]," * (2 << 20) + b"[]]}"
    path.write_bytes(struct.pack("<Q", len(header)) + header)
    assert "out of memory" in capped(path)


@pytest.mark.parametrize("shard", ["../outside.safetensors", "{}/outside.safetensors"])
def test_an_index_that_points_outside_its_folder(capped, tmp_path, shard):
    save(tmp_path / "outside.safetensors", {"w": normal(2)})
    model = save_model(tmp_path / "model", [{"w": normal(2)}])
    index = {"weight_map": {"w": shard.format(tmp_path)}}
    (model / "model.safetensors.index.json").write_text(json.dumps(index))
    assert "outside the folder" in capped(model)


# ---- Output that cannot be completed ----

FULL_DISK = """
mount -t tmpfs -o size=64k tmpfs disk || exit 77
echo earlier > disk/$1
$0 convert in.npy disk/$1
echo $? $(ls -A disk) $(cat disk/$1)
"""


@pytest.mark.parametrize("name", ["out.safetensors", "out.npy", "out.npz", "out.raw", "out.txt"])
def test_a_full_disk_leaves_earlier_output_whole(build, tmp_path, name):
    unshare = ["unshare", "--map-root-user", "--mount"]
    np.save(tmp_path / "in.npy", normal(100, 300))
    (tmp_path / "disk").mkdir()
    command = [*unshare, "sh", "-c", FULL_DISK, build / "bin/narrowfp", name]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    if done.returncode == 77 or done.stderr.startswith("unshare"):
        pytest.skip("a small disk cannot be mounted here")
    assert done.stdout.split() == ["2", name, "earlier"]
    assert "No space left" in done.stderr


def test_a_limit_on_file_size_leaves_nothing(capped, tmp_path):
    source = save(tmp_path / "out", {"w": normal(100, 300)})
    assert "File too large" in capped(source, ["prlimit", "--fsize=4096"])
    assert list(tmp_path.iterdir()) == [source]


def test_a_kill_once_progress_shows_leaves_earlier_output_whole(build, tmp_path):
    source, out = tmp_path / "in.raw", tmp_path / "out.safetensors"
    source.touch()
    os.truncate(source, 64 << 30)
    out.write_text("earlier")
    command = [build / "bin/narrowfp", "convert", source, out, "--format=f32", "--to=e4m3"]
    screen, terminal = os.openpty()
    with subprocess.Popen([*command, "--threads=1"], stderr=terminal) as process:
        os.close(terminal)
        try:
            shown = os.read(screen, 100)
        finally:
            process.kill()
    os.close(screen)
    assert b"converting" in shown
    assert out.read_text() == "earlier"
    assert set(tmp_path.iterdir()) == {source, out}
