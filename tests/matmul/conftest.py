import numpy as np
import pytest
from numpy_tensors import Stored, save
from product_files import read


@pytest.fixture
def multiply(narrowfp_cli, tmp_path):
    """Run `narrowfp matmul` on arrays. An option's value may be an array too."""

    def multiply(a, b, unit, **options):
        def operand(name, value):
            if isinstance(value, np.ndarray | Stored):
                return save(tmp_path / f"{name}.safetensors", {name: value})
            return value

        out = tmp_path / "d.safetensors"
        flags = [f"--{key.replace('_', '-')}={operand(key, v)}" for key, v in options.items()]
        narrowfp_cli("matmul", operand("a", a), operand("b", b), "-o", out, "--unit", unit, *flags)
        return read(out)["d"]

    return multiply
