import numpy as np
import pytest
from narrow_oracle import DTYPES, widen
from numpy_tensors import Stored, element_of, grid, largest, packed, quantize, swizzled


@pytest.mark.parametrize("name", ["bf16", "e4m3", "mxfp4", "mxfp6_e3m2", "nvfp4", "fp8_block"])
def test_figures_are_those_of_numpy(ask, file_of, normal, name):
    tensor = quantize(normal(2, 130, 301) ** 3 * 20, name)
    (found,) = ask("inspect", file_of(w=tensor))["tensors"]

    values, codes, element = tensor.values(), np.abs(widen(tensor.elements)), element_of(name)
    least_normal = grid(element)[2 ** {"bf16": 7, "e4m3": 3, "e3m2": 2, "e2m1": 1}[element]]
    assert (found["format"], found["shape"], found["faults"]) == (name, [2, 130, 301], [])
    assert (found["least"], found["greatest"]) == (values.min(), values.max())
    assert found["zeros"] == np.sum(codes == 0)
    assert found["subnormals"] == np.sum((codes > 0) & (codes < least_normal))
    assert found["saturated"] == np.sum(codes == largest(element))
    exponents, counts = np.unique(np.frexp(values[values != 0])[1] - 1, return_counts=True)
    assert found["histogram"] == [
        {"exponent": exponent, "count": count}
        for exponent, count in zip(exponents, counts, strict=True)
    ]


def faults(answer):
    return {row["name"]: [fault["id"] for fault in row["faults"]] for row in answer["tensors"]}


def test_each_fault_is_found_in_its_own_tensor(ask, narrowfp_cli, file_of, normal):
    sound = quantize(normal(4, 64), "mxfp4")
    scales = sound.scales.copy()
    scales.view(np.uint8)[2, 1] = 255
    with_nan = normal(3, 5)
    with_nan[1, 2] = np.nan
    tiles = swizzled(sound.scales, "nvidia")
    tiles.view(np.uint8)[-1, -1] = 1
    path = file_of(
        sound=sound,
        infinite=np.array([np.inf], np.float32),
        element=with_nan,
        scale=sound.but(scales=scales),
        tiles=sound.but(scales=tiles, record={"scale_layout": "nvidia"}),
        nibble=Stored("e2m1", np.ones((2, 4), DTYPES["e2m1"]), record={"shape": [2, 3]}),
        missing=sound.but(scales=None),
        misshapen=sound.but(scales=sound.scales[:3]),
    )
    assert faults(ask("inspect", path, status=1)) == {
        "sound": [],
        "infinite": [],
        "element": ["nan-element"],
        "scale": ["nan-scale"],
        "tiles": ["dirty-padding"],
        "nibble": ["dirty-padding"],
        "missing": ["unreadable"],
        "misshapen": ["unreadable"],
    }
    text = narrowfp_cli("inspect", path, status=1).stdout
    assert "element: NaN in 1 element; the first NaN is at [1, 2]" in text
    assert "scale: NaN scales over 32 elements; the first NaN is at [2, 32]" in text
    assert "infinite: infinity in 1 element" in text
    assert faults(ask("inspect", path, "--only", "s*", "--skip", "scale")) == {"sound": []}


def test_another_convention_is_one_tensor(ask, file_of, normal):
    tensor = quantize(normal(4, 64), "mxfp4")
    path = file_of(up_blocks=packed(tensor.elements, 4).reshape(4, 2, 16), up_scales=tensor.scales)
    (found,) = ask("inspect", path)["tensors"]
    assert (found["name"], found["format"], found["convention"]) == ("up", "mxfp4", "gpt-oss")


def test_odd_tensors_and_names_stay_text(ask, narrowfp_cli, file_of):
    names = ['"quoted"\\', "\x1b[2Jwipe\n", "größe"]
    arrays = [np.zeros((0, 3), np.float32), np.array(2, np.float16), np.arange(3)]
    path = file_of(dict(zip(names, arrays, strict=True)))
    assert set(faults(ask("inspect", path))) == set(names)
    for text in (narrowfp_cli("inspect", path).stdout, narrowfp_cli("compare", path, path).stdout):
        assert "\\x1b[2Jwipe\\x0a" in text
        assert "größe" in text


@pytest.mark.parametrize("command", ["inspect", "show", "compare"])
def test_a_truncated_file_is_refused(narrowfp_cli, file_of, normal, command):
    path = file_of(w=normal(8, 8))
    path.write_bytes(path.read_bytes()[:-1])
    done = narrowfp_cli(command, *[path] * (1 + (command == "compare")), status=2)
    assert path.name in done.stderr
    assert done.stdout == ""
