import json

import numpy as np
import pytest
from numpy_tensors import save


@pytest.fixture
def ask(narrowfp_cli):
    """Run a command with --json, and return what it says."""

    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    def run(*args, status=0):
        return json.loads(
            narrowfp_cli(*args, "--json", status=status).stdout, parse_constant=refuse
        )

    return run


@pytest.fixture
def file_of(tmp_path):
    """Save tensors, given as keywords or a dictionary, to a new file."""

    def write(tensors=None, **more):
        name = f"{len(list(tmp_path.iterdir()))}.safetensors"
        return save(tmp_path / name, (tensors or {}) | more)

    return write


@pytest.fixture
def normal():
    random = np.random.default_rng(1)
    return lambda *shape: random.standard_normal(shape, np.float32)
