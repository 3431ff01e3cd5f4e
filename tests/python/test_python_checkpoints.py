"""convert_checkpoint and compare_checkpoints, alone and on the standard library's executors."""

import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import narrowfp
import numpy as np
import pytest
import safetensors.numpy

LAYER = "model.layers.{}.mlp.up_proj.weight".format


def test_scales_in_another_shard_are_applied(fp8_model, tmp_path):
    folder, values = fp8_model
    with ThreadPoolExecutor(3) as executor:
        narrowfp.convert_checkpoint(folder, tmp_path / "f32", np.float32, executor=executor)
    loaded = {}
    for shard in (tmp_path / "f32").glob("*.safetensors"):
        loaded |= safetensors.numpy.load_file(shard)
    np.testing.assert_equal(loaded, values)


def test_every_way_gives_the_command_lines_bytes(
    fp8_model, tmp_path, narrowfp_cli, contents, monkeypatch
):
    flags = ["--to", "nvfp4", "--rounding", "stochastic", "--seed", 7, "--skip", "*.2.*"]
    said = narrowfp_cli("convert", fp8_model[0], tmp_path / "cli", *flags).stderr
    keywords = {"to": "nvfp4", "rounding": "stochastic", "seed": 7, "skip": "*.2.*"}
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as processes:
        processes.submit(int).result()
        monkeypatch.chdir(tmp_path)  # The workers stay where they were.
        for name, executor in {"alone": None, "processes": processes}.items():
            notes = narrowfp.convert_checkpoint("fp8", name, executor=executor, **keywords)
            assert contents(Path(name)) == contents(Path("cli"))
            assert notes
            assert all(note in said for note in notes)


def test_a_failure_reaches_the_caller_and_a_second_call_resumes(fp8_model, tmp_path, contents):
    class LosesLastTask(ThreadPoolExecutor):
        left = 3

        def submit(self, work, *arguments):
            self.left -= 1
            return super().submit(*((work, *arguments) if self.left >= 0 else (int, "lost")))

    folder, out = fp8_model[0], tmp_path / "out"
    with LosesLastTask(1) as executor, pytest.raises(ValueError, match="lost"):
        narrowfp.convert_checkpoint(folder, out, "mxfp4", executor=executor)
    with pytest.raises(narrowfp.Error):
        narrowfp.load(out)
    written = {path: path.stat().st_ino for path in out.glob("*.safetensors")}
    assert len(written) == 3

    narrowfp.convert_checkpoint(folder, out, "mxfp4")
    narrowfp.convert_checkpoint(folder, tmp_path / "whole", "mxfp4")
    assert contents(out) == contents(tmp_path / "whole")
    assert written == {path: path.stat().st_ino for path in written}


def test_a_single_file_and_a_workers_error(tmp_path):
    source, halves, fp4 = (tmp_path / f"{name}.safetensors" for name in "abc")
    safetensors.numpy.save_file({"w": np.float32([1, np.nan])}, source)
    with ThreadPoolExecutor(1) as executor:
        narrowfp.convert_checkpoint(source, halves, "f16", executor=executor)
        with pytest.raises(narrowfp.Error, match="NaN"):
            narrowfp.convert_checkpoint(source, fp4, "e2m1", executor=executor)
    loaded = safetensors.numpy.load_file(halves)["w"]
    np.testing.assert_array_equal(loaded, np.float16([1, np.nan]), strict=True)
    assert not fp4.exists()


@pytest.fixture
def damaged(fp8_model, tmp_path):
    values = dict(fp8_model[1])
    values[LAYER(1)] = values[LAYER(1)] * 2
    values[LAYER(3)] = values[LAYER(3)].copy()
    values[LAYER(3)][5, 6] += 1
    values["extra"] = values.pop("model.norm.weight")
    safetensors.numpy.save_file(values, tmp_path / "damaged.safetensors")
    return tmp_path / "damaged.safetensors"


@pytest.mark.parametrize("executor", [None, ThreadPoolExecutor(2)], ids=["alone", "threads"])
def test_a_comparison_puts_the_worst_first(fp8_model, damaged, narrowfp_cli, executor):
    result = narrowfp.compare_checkpoints(damaged, fp8_model[0], executor=executor)
    assert not result
    assert list(result.tensors) == [LAYER(1), LAYER(3), LAYER(0), LAYER(2)]
    assert result.tensors[LAYER(1)].causes[0].id == "constant-factor"
    assert result.tensors[LAYER(3)].details["first"]["index"] == [5, 6]
    assert result.problems == {"extra": "only in ACTUAL", "model.norm.weight": "only in EXPECTED"}
    assert str(result).startswith("MISMATCH in 4 of 6 tensors\n")
    assert str(result).endswith(str(result.tensors[LAYER(1)]))

    printed = json.loads(narrowfp_cli("compare", damaged, fp8_model[0], "--json", status=1).stdout)
    by_name = {tensor.pop("name"): tensor for tensor in printed["tensors"]}
    assert all(by_name[name] == item.details for name, item in result.tensors.items())


def test_choosing_tensors_and_tolerances(fp8_model, damaged, tmp_path):
    def compare(**keywords):
        return narrowfp.compare_checkpoints(damaged, fp8_model[0], **keywords)

    assert str(compare(only="*.layers.*", skip=["*.1.*", "*.3.*"])) == "match in all 2 tensors"
    assert compare(only=LAYER(3), atol=1.5)
    assert not compare(only=LAYER(3), atol=0.5)
    narrowfp.save(tmp_path / "bound.safetensors", {LAYER(3): np.full((256, 384), 1.5)})
    bounded = compare(only="*.[23].*", bound=tmp_path / "bound.safetensors")
    assert bounded.tensors[LAYER(3)]
    assert list(bounded.problems) == [LAYER(2)]
    assert narrowfp.compare_checkpoints(f"{damaged}:{LAYER(0)}", fp8_model[0])
    with pytest.raises(ValueError, match="no tensor to compare"):
        compare(only="absent")
    with pytest.raises(TypeError, match="tolerance"):
        compare(tolerance=1)
