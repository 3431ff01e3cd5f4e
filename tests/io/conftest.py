import pytest
from io_files import load


@pytest.fixture
def read(narrowfp_cli, tmp_path):
    """Return a file's tensors by name, as narrowfp converts them with the given flags."""

    def convert(path, *flags):
        narrowfp_cli("convert", path, tmp_path / "read.safetensors", *flags)
        return load(tmp_path / "read.safetensors")

    return convert


@pytest.fixture
def values(read):
    """Return the values of a file's only tensor."""

    def convert(path, *flags):
        (array,) = read(path, "--to", "f64", *flags).values()
        return array

    return convert


@pytest.fixture
def refusal(narrowfp_cli, tmp_path):
    """Return the message with which a file is refused, having checked that nothing was written."""

    def convert(path, *flags):
        before = set(tmp_path.iterdir())
        done = narrowfp_cli("convert", path, tmp_path / "refused.safetensors", *flags, status=2)
        assert set(tmp_path.iterdir()) == before
        return done.stderr

    return convert
