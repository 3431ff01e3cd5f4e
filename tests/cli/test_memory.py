"""Run without the sanitizers, which map more memory than any limit allows."""

import json
import os
import resource
import struct

import pytest

LIMIT = 256 << 20


@pytest.mark.parametrize("shape", [[8192, 8256], [8192 * 8256]])
def test_tensors_larger_than_the_memory_limit_are_compared(narrowfp_cli, tmp_path, shape):
    size = 4 * 8192 * 8256
    header = json.dumps({"x": {"dtype": "F32", "shape": shape, "data_offsets": [0, size]}}).encode()
    for name, last in [("a", 1), ("b", 3)]:
        with (tmp_path / f"{name}.safetensors").open("wb") as file:
            file.write(struct.pack("<Q", len(header)) + header)
            file.seek(size - 4, os.SEEK_CUR)
            file.write(struct.pack("<f", last))

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (LIMIT, LIMIT))

    files = sorted(tmp_path.iterdir())
    done = narrowfp_cli("compare", *files, "--json", "--threads", 16, status=1, preexec_fn=limit)
    assert json.loads(done.stdout)["tensors"][0]["first"]["index"] == [n - 1 for n in shape]
