"""narrowfp view, dump and explain."""

import platform

import numpy as np
import pytest
from narrow_oracle import DTYPES, assert_same, bits_of, decode, widen
from safetensors.numpy import load_file, save_file

RANDOM = np.random.default_rng(9)
DATA = RANDOM.integers(0, 256, 1 << 16, np.uint8)
SCALE_BYTES = RANDOM.integers(100, 126, 1 << 13, np.uint8)  # Finite as E8M0 and as E4M3.
F32_SCALES = RANDOM.uniform(0.5, 2, 1 << 11).astype(np.float32)
INTEGERS = {f"{sign}{bits}": f"{sign}{bits // 8}" for sign in "iu" for bits in (8, 16, 32)}

# The element, the scale, and the rows and columns that share one (0 for all).
BLOCK_FORMATS = {
    "mxfp8": ("e4m3", "e8m0", 1, 32),
    "mxfp8_e5m2": ("e5m2", "e8m0", 1, 32),
    "mxfp8_fnuz": ("e4m3fnuz", "e8m0", 1, 32),
    "mxfp6_e2m3": ("e2m3", "e8m0", 1, 32),
    "mxfp6_e3m2": ("e3m2", "e8m0", 1, 32),
    "mxfp4": ("e2m1", "e8m0", 1, 32),
    "mxint8": ("i8", "e8m0", 1, 32),
    "nvfp4": ("e2m1", "e4m3", 1, 16),
    "fp8_tensor": ("e4m3", "f32", 0, 0),
    "fp8_row": ("e4m3", "f32", 1, 0),
    "fp8_block": ("e4m3", "f32", 128, 128),
    "fp8_tensor_fnuz": ("e4m3fnuz", "f32", 0, 0),
    "fp8_row_fnuz": ("e4m3fnuz", "f32", 1, 0),
    "fp8_block_fnuz": ("e4m3fnuz", "f32", 128, 128),
}


def elements(name, rows, columns):
    if name in INTEGERS:
        return widen(DATA.view(INTEGERS[name])[: rows * columns].reshape(rows, columns))
    row_bytes = -(-columns * bits_of(name) // 8)
    return decode(DATA[: rows * row_bytes].reshape(rows, -1), name, packed=True)[:, :columns]


def scaled(name, rows, columns):
    element, scale, *block = BLOCK_FORMATS[name]
    i, j = np.indices((rows, columns)) // np.reshape([n or 1 << 30 for n in block], (2, 1, 1))
    scales = widen(F32_SCALES) if scale == "f32" else decode(SCALE_BYTES, scale)
    product = elements(element, rows, columns) * scales[i * (j.max() + 1) + j]
    return product / 64 if element == "i8" else product


def matrix_in(output):
    """The numbers below the title and the column numbers, after each row's own number."""
    return np.array([line.split()[1:] for line in output.splitlines()[2:]], np.float64)


def assert_shows(output, expected):
    """A value that a float holds may be shown with just the digits that tell it from the others."""
    with np.errstate(all="ignore"):
        assert_same(matrix_in(output).astype("f4"), expected.astype("f4"), output[:300])


@pytest.fixture(scope="module")
def on_random_bytes(debug, tmp_path_factory):
    """Run commands with `buffer` holding DATA, `scale_buffer` SCALE_BYTES and then F32_SCALES."""
    folder = tmp_path_factory.mktemp("bytes")
    fill = []
    for name, content in {"buffer": DATA, "scale_buffer": SCALE_BYTES, "f32s": F32_SCALES}.items():
        content.tofile(folder / name)
        fill.append(f"restore {folder / name} binary &{name}")
    return lambda commands, **options: debug([*fill, *commands], **options)[len(fill) :]


def test_view_of_every_format(on_random_bytes):
    expected = {f"{name} --shape 3,35": elements(name, 3, 35) for name in [*DTYPES, *INTEGERS]}
    for name, (_, scale, rows, _) in BLOCK_FORMATS.items():
        shape = (130, 129) if rows > 1 else (3, 70)
        scales = "f32s" if scale == "f32" else "scale_buffer"
        expected[f"{name} --shape {shape[0]},{shape[1]} --scales {scales}"] = scaled(name, *shape)
    nvfp4 = "nvfp4 --shape 3,70 --scales scale_buffer"
    expected[f"{nvfp4} --global-scale 0.25"] = expected[nvfp4] / 4
    expected[f"{nvfp4} --global-divisor 0.25"] = expected[nvfp4] * 4
    expected["fp8_tensor --shape 2,9 --scales 0.5"] = elements("e4m3", 2, 9) / 2
    expected["fp8_tensor --shape 2,9 --scales 2"] = elements("e4m3", 2, 9) * 2
    expected["e2m3 --shape 2,9 --unpacked"] = decode(DATA[:18].reshape(2, 9), "e2m3")
    down = np.repeat(decode(SCALE_BYTES[:6], "e8m0").reshape(2, 3), 32, axis=0)[:40]
    columns = "mxfp8 --shape 40,3 --scales scale_buffer --column-blocks"
    expected[columns] = elements("e4m3", 40, 3) * down

    outputs = on_random_bytes([f"narrowfp view buffer --all --format {each}" for each in expected])
    for output, matrix in zip(outputs, expected.values(), strict=True):
        assert_shows(output, matrix)


def test_view_of_tiled_scales(on_random_bytes):
    # Undo the reshapes and transposes by which torchao and AITER lay out a [256, 8] matrix.
    tiles = decode(SCALE_BYTES[: 256 * 8], "e8m0")
    layouts = {
        "nvidia": tiles.reshape(2, 2, 32, 4, 4).transpose(0, 3, 2, 1, 4),
        "amd": tiles.reshape(8, 1, 4, 16, 2, 2).transpose(0, 5, 3, 1, 4, 2),
    }
    view = "narrowfp view buffer --all --format mxfp4 --shape 130,161 --scales scale_buffer"
    outputs = on_random_bytes([f"{view} --scale-layout {name}" for name in layouts])
    for output, scales in zip(outputs, layouts.values(), strict=True):
        each = np.repeat(scales.reshape(256, 8), 32, axis=1)[:130, :161]
        assert_shows(output, elements("e2m1", 130, 161) * each)


def test_the_type_gives_the_defaults(debug):
    expected = {
        "tile": ("bf16 [2, 3]", "1 2 3 4 5 0.100097656"),
        "floats": ("f32 [2, 2]", "1 2 3 0.1"),
        "pairs": ("e2m1 [4]", "3 -1.5 0.5 6"),
        "halves": ("f16 [3]", "1 -0.5 3"),
        "many --format e4m3": ("e4m3 [131072]", "1 1"),
        "nibbles": ("e2m1 [3]", "0.5 -6 2"),
        "weights --shape rows": ("e4m3 [2]", "1.5 -448"),
        "weights --shape 1 --format e5m2": ("e5m2 [1]", "1"),
        "word --format e2m1": ("e2m1 [8]", "0 -0 0 0.5 1 -1 6 -6"),
        "word --format e2m1 --shape [rows, 2 * rows] --codes": ("e2m1 [2, 4]", "0x0 0x8 0x0 0x1"),
        "dense.scales": ("e8m0 [3]", "1 2 0.25"),
        "dense.scales --format i8": ("i8 [3]", "0 1 -2"),
        "pairs --scales halving": ("mxfp4 [4]", "1.5 -0.75 0.25 3"),
        "&sixes[0] --shape 2,32 --scales dense.scales": ("mxfp6_e2m3 [2, 32]", "7.5 -1.25 0"),
        "sixes[1] --scales &dense.scales[2]": ("mxfp6_e2m3 [32]", "0.03125 0"),
        "codes --format mxfp4 --scales exponents": ("mxfp4 [2, 32]", "0.25 0.5 3 -3 0"),
        "ggml": ("mxfp4 [64]", "1 0 0"),
        "ggml[1]": ("mxfp4 [32]", "1.7014118e+38 0"),
        "tensor": ("mxfp4 [2, 32]", "0.25 0.5 3 -3 0"),
        "&tensor": ("mxfp4 [2, 32]", "0.25 0.5 3 -3 0"),
    }
    registers = "echo"
    if platform.machine() == "x86_64":
        registers = "set var $rax = 0x7e38, $xmm3.v4_float[0] = 1.5"
        expected["$rax --format e4m3"] = ("e4m3 [8]", "1 448 0")
        expected["$xmm3 --format bf16"] = ("bf16 [8]", "0 1.5")
    _, *outputs = debug([registers, *(f"narrowfp view {source}" for source in expected)])
    for output, (title, start) in zip(outputs, expected.values(), strict=True):
        first, _, *rows = output.splitlines()
        numbers = [word for row in rows for word in row.split()["," in title :]]
        assert (first, numbers[: start.count(" ") + 1]) == (title, start.split()), output


def test_a_large_matrix_is_cut_to_fit(debug):
    _, shown = debug(["set width 60", "narrowfp view buffer --format e4m3 --shape 256,256"])
    lines = shown.splitlines()
    assert len(lines) < 20
    assert max(map(len, lines)) <= 60
    assert lines[-1].split()[0] == "[255]"


def test_explain(debug):
    assert debug(
        [
            "narrowfp explain dense.weights[1]",
            "narrowfp explain 0x81 --format e5m2 --shape 1",
            "narrowfp explain (char)0x7f --format e4m3",
            "narrowfp explain tensor --at 1,0",
            "narrowfp explain &word --format nvfp4 --scales 0x40 --global-divisor 8 --at 5",
            "narrowfp explain -1L --format u64",
        ]
    ) == [
        "code      0xfe  e4m3, normal\n"
        "sign      1     -\n"
        "exponent  1111  2^(15 - 7) = 2^8\n"
        "fraction  110   1 + 6/8 = 1.75\n"
        "value     -448.0",
        #
        "code      0x81   e5m2, subnormal\n"
        "sign      1      -\n"
        "exponent  00000  2^(1 - 15) = 2^-14\n"
        "fraction  01     0 + 1/4 = 0.25\n"
        "value     -1.52587890625e-05",
        #
        "code      0x7f  e4m3, nan\n"
        "sign      0     +\n"
        "exponent  1111\n"
        "fraction  111\n"
        "value     nan",
        #
        "element   [1, 0] of mxfp4 [2, 32]\n"
        "code      0x3   e2m1, normal\n"
        "sign      0     +\n"
        "exponent  01    2^(1 - 1) = 2^0\n"
        "fraction  1     1 + 1/2 = 1.5\n"
        "scale     0x82  e8m0, 8.0\n"
        "value     12.0 = 1.5 * 8.0",
        #
        "element   [5] of nvfp4 [6]\n"
        "code      0xa   e2m1, normal\n"
        "sign      1     -\n"
        "exponent  01    2^(1 - 1) = 2^0\n"
        "fraction  0     1 + 0/2 = 1.0\n"
        "scale     0x40  e4m3, 2.0 / 8.0 = 0.25\n"
        "value     -0.25 = -1.0 * 0.25",
        #
        "code      0xffffffffffffffff  u64\nvalue     18446744073709551615",
    ]


def test_a_dump_loads_elsewhere_and_compares(on_random_bytes, narrowfp_cli, tmp_path):
    block = "buffer --format mxfp4 --shape 3,70 --scales scale_buffer"
    commands = [
        f"narrowfp dump 'my w.safetensors' {block} --name w",
        f"narrowfp dump tiled.safetensors {block} --scale-layout nvidia",
        f"narrowfp view {block} --scale-layout nvidia --all",
    ]
    saved, _, tiled = on_random_bytes(commands, cwd=tmp_path)
    assert saved == "Saved mxfp4 [3, 70] in my w.safetensors."
    stored = load_file(tmp_path / "my w.safetensors")
    assert stored["w"].tobytes() == DATA[: 3 * 35].tobytes()
    assert stored["w_scale"].tobytes() == SCALE_BYTES[:9].tobytes()

    for dump, values in (("my w", scaled("mxfp4", 3, 70)), ("tiled", matrix_in(tiled))):
        save_file({"w": values.astype(np.float32)}, tmp_path / "expected.safetensors")
        narrowfp_cli("compare", "expected.safetensors", f"{dump}.safetensors", cwd=tmp_path)
    narrowfp_cli("compare", "expected.safetensors", "my w.safetensors", cwd=tmp_path, status=1)


def test_a_dumps_name_chooses_its_kind_of_file(debug, tmp_path):
    names = ("f.npy", "f.npz", "f.bin", "f.csv")
    debug([f"narrowfp dump {name} floats" for name in names], cwd=tmp_path)
    for stored in (
        np.load(tmp_path / "f.npy"),
        np.load(tmp_path / "f.npz")["tensor"],
        np.fromfile(tmp_path / "f.bin", np.float32).reshape(2, 2),
        np.loadtxt(tmp_path / "f.csv", np.float32, delimiter=","),
    ):
        assert_same(stored, np.float32([[1, 2], [3, 0.1]]))


def test_bad_requests_name_the_cause(debug, tmp_path):
    reasons = {
        "view": "expected an expression",
        "view missing": 'No symbol "missing"',
        "view word": "uint32_t does not say what it holds; name a format with --format",
        "view unknowable": "may be e4m3 or e4m3fnuz",
        "view word --format e4m4": "e4m4",
        "view word --fromat e4m3": "unknown option --fromat; expected --format,",
        "view word --format": "--format needs a value",
        "view word --format e4m3 --format e5m2": "--format is given twice",
        "view --all word": '--all takes no value, but "word" follows it',
        "view weights": "give --shape",
        "view weights --shape 2,,3": "expected whole numbers",
        "view weights --shape 4x8": "--shape 4x8: expected whole numbers from 0, with commas",
        "view weights --shape -1": "expected whole numbers",
        "view weights --shape 1.5": "expected whole numbers",
        f"view weights --shape {','.join('1' * 33)}": "past the limit of 32",
        "view weights --shape 1000000,1000000": "past the limit of 1 GiB",
        "view span --format e4m3": "holds a pointer, not numbers",
        "view none": "the vector is empty",
        "view halves --shape 4": "needs 8 bytes of codes, but there are only 6",
        "view $unset --format e4m3": "the expression's type is void",
        "view nowhere --shape 4": "cannot read 4 bytes at 0x0",
        "view tile --shape 3,3": "bf16 [3, 3] needs 18 bytes of codes, but there are only 12",
        "view codes --format mxfp4": "needs --scales",
        "view codes --format mxfp4 --scales exponents[0]": "needs 2 bytes of scales",
        "view codes --format mxfp4 --scales floats": "has e8m0 scales, but float is f32",
        "view codes --format e4m3 --scales floats": "fits fp8_tensor, fp8_row, fp8_block",
        "view pairs --scales unit --scale-layout intel": "nvidia",
        "view pairs --scales unit --global-scale 2": "only nvfp4 has a global scale",
        "view pairs --format nvfp4 --scales 1 --global-scale 1e-60": "is 0 as an f32",
        "view tensor --format e4m3": "describes itself",
        "explain 1.5 --format e4m3": "is a number, not a code",
        "explain tile --at 2,0": "bf16 [2, 3] has no element [2, 0]",
        "explain tile --at 6": "has no element [6]",
        "dump tile": "expected a file and an expression",
        "dump tile --format bf16": "expected a file and an expression",
        "dump no/folder.safetensors tile": "no/folder.safetensors",
    }
    outputs = debug([f"narrowfp {command}" for command in reasons], cwd=tmp_path)
    for (command, reason), output in zip(reasons.items(), outputs, strict=True):
        assert reason in output, command
    assert not list(tmp_path.iterdir())
