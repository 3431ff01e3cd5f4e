"""Values in a GPU's registers and memories, under cuda-gdb."""

import numpy as np
import pytest
from cuda_checks import CASES, check_every_code, check_made_values, filled
from narrow_oracle import assert_same, decode
from printed_types import numbers_in
from safetensors.numpy import load_file

pytestmark = pytest.mark.usefixtures("gpu")

# Each has the first of its bytes.
UNIONS = {
    "in_local": 1,
    "in_shared": 2,
    "in_device": 4,
    "in_constant": 5,
    "(*in_global)": 6,
    "(*in_managed)": 7,
    "(*in_pinned)": 11,
    "(*in_moved)": 12,
}
BYTES = {
    **{f"{name}.bytes": first for name, first in UNIONS.items()},
    **{f"&{name}.bytes[0]": first for name, first in UNIONS.items()},
    "in_local.bytes + 0": 1,
    "to_local": 1,
    "to_shared": 2,
    "in_dynamic": 3,
    "codes": 8,
    "in_parameter.bytes": 9,
    "&in_parameter.bytes[0]": 9,
}


def row_in(view):
    return np.array(view.splitlines()[2].split(), np.float32)


def test_every_code_of_every_type_in_every_memory(cuda_gdb, line):
    check_every_code(cuda_gdb, line("values.cu", "memories"), UNIONS)


def test_values_that_cuda_made(cuda_gdb, line):
    check_made_values(cuda_gdb, "formats", line("values.cu", "made"), on_gpu=True)


def test_every_type_in_a_register(cuda_gdb, line):
    commands = [f"print ((every_type_in_word)word).{case.type}_" for case in CASES]
    setup = [f"break {line('values.cu', 'registers')}", "run", "whatis word"]
    view = "narrowfp view word --format e5m2"
    _, _, place, viewed, *outputs = cuda_gdb("values.cu", [*setup, view, *commands])
    assert "@register" in place
    assert_same(row_in(viewed), decode(filled(6, 4), "e5m2"))
    for case, output in zip(CASES, outputs, strict=True):
        expected = decode(filled(6, 4), case.format, case.packed)
        assert_same(numbers_in(output), expected, f"{case.type}: {output}")


def test_view_of_every_memory(cuda_gdb, line):
    commands = [f"narrowfp view {each} --format e4m3 --shape 256 --all" for each in BYTES]
    outputs = cuda_gdb("values.cu", [f"break {line('values.cu', 'memories')}", "run", *commands])
    for (expression, first), output in zip(BYTES.items(), outputs[2:], strict=True):
        assert output.startswith("e4m3 [256]"), f"{expression}: {output}"
        assert_same(row_in(output), decode(filled(first), "e4m3"), expression)


def test_explain_and_unreadable_memory(cuda_gdb, line):
    commands = [
        f"break {line('values.cu', 'memories')}",
        "run",
        "narrowfp explain in_shared.__nv_fp6_e2m3_ --at 1",
        "narrowfp view (char *)64 --format e4m3 --shape 4",
        "narrowfp view in_dynamic --format e4m3 --shape 1024,1024",
        "narrowfp view freed --format e4m3 --shape 4",
        "narrowfp view &in_local.bytes[0] --format e4m3 --shape 64,64",
        "narrowfp view to_local --format e4m3 --shape 64,64",
        "narrowfp view to_shared --format e4m3 --shape 256,256",
        "narrowfp view codes --format e4m3 --shape 16384,16384",
    ]
    _, _, explained, *unreadable = cuda_gdb("values.cu", commands)
    assert "0x27  e2m3, subnormal" in explained
    assert explained.endswith("-0.875")
    for command, output in zip(commands[3:], unreadable, strict=True):
        assert output.startswith("cannot read "), command


def test_dump(build, cuda_gdb, line, tmp_path):
    if not (build / "lib/libnarrowfp-io.so.0").exists():
        pytest.skip("libnarrowfp-io, which saves files, needs libjansson-dev")
    dump = "narrowfp dump w.safetensors codes --format mxfp4 --shape 512,512 --scales in_dynamic"
    cuda_gdb("values.cu", [f"break {line('values.cu', 'memories')}", "run", dump], cwd=tmp_path)
    stored = load_file(tmp_path / "w.safetensors")
    assert stored["tensor"].tobytes() == filled(8, 1 << 17).tobytes()
    assert stored["tensor_scale"].tobytes() == filled(3, 8192).tobytes()


def test_device_memory_from_host_code(cuda_gdb, line):
    sources = {"codes": 8, "global->bytes": 6, "&on_host": 10}
    sources |= {"managed": 7, "pinned": 11, "moved": 12}
    commands = [f"narrowfp view {each} --format e4m3 --shape 256 --all" for each in sources]
    setup = [f"break {line('values.cu', 'host with device memory')}", "run"]
    prints = ["print global->__half_[0]", "print *(@global __nv_fp4x2_e2m1 *)codes"]
    _, _, hidden, cast, *outputs = cuda_gdb("values.cu", setup + prints + commands)
    assert (hidden, cast) == ("$1 = <in a GPU's memory>", "$2 = {-0.0, 0.0}")
    for (source, first), output in zip(sources.items(), outputs, strict=True):
        assert_same(row_in(output), decode(filled(first), "e4m3"), source)
