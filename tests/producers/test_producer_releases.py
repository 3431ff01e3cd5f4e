"""The release that a preset names is the one that it is tested against, and the docs say so."""

import ctypes
import importlib.metadata
import itertools

import peer_quantizers as peers
import pytest

READ_ONLY = {"triton_kernels", "aiter"}


@pytest.fixture(scope="module")
def releases(build):
    version = ctypes.CDLL(build / "lib/libnarrowfp.so").nfp_producer_version
    version.restype = ctypes.c_char_p
    texts = itertools.takewhile(bool, map(version, itertools.count(1)))
    return dict(text.decode().split() for text in texts)


def installed(package):
    if package == "ggml":
        version = peers.libggml().ggml_version
        version.restype = ctypes.c_char_p
        return version().decode()
    if package == "CUDA":
        return importlib.metadata.version("nvidia-cuda-runtime").rpartition(".")[0]
    return importlib.metadata.version(package).partition("+")[0]


def test_they_are_installed(releases, monkeypatch):
    monkeypatch.syspath_prepend(peers.SOURCE_PACKAGES)
    for package in releases.keys() - READ_ONLY:
        assert installed(package) == releases[package]


def test_the_docs_name_them(releases, root):
    page = (root / "docs/producers.md").read_text()
    assert len(releases) == 11
    for package, version in releases.items():
        assert f"| {package} {version} |" in page
