"""The release that a preset names is the one that it is tested against, and the docs say so."""

import ctypes
import importlib.metadata
import json

import peer_quantizers as peers
import pytest

READ_ONLY = {"triton_kernels", "aiter"}


@pytest.fixture(scope="module")
def presets(narrowfp_cli):
    return json.loads(narrowfp_cli("producers", "--json").stdout)["producers"]


def installed(package):
    if package == "ggml":
        version = peers.libggml().ggml_version
        version.restype = ctypes.c_char_p
        return version().decode()
    if package == "CUDA":
        return importlib.metadata.version("nvidia-cuda-runtime").rpartition(".")[0]
    return importlib.metadata.version(package).partition("+")[0]


def test_they_are_installed(presets, monkeypatch):
    releases = dict(preset["version"].split() for preset in presets)
    monkeypatch.syspath_prepend(peers.SOURCE_PACKAGES)
    for package in releases.keys() - READ_ONLY:
        assert installed(package) == releases[package]


def test_the_docs_and_the_table_name_them(presets, narrowfp_cli, root):
    page = (root / "docs/producers.md").read_text()
    rows = narrowfp_cli("producers").stdout.splitlines()[1:]
    assert len(presets) == 11
    for preset, row in zip(presets, rows, strict=True):
        assert row.split(maxsplit=1) == [preset["like"], preset["version"]]
        assert f"| `{preset['like']}` | {preset['version']} |" in page
