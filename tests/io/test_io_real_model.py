"""A real language model, converted and then run by transformers. `pytest -s` shows the figures."""

import json
import math
import re
import subprocess

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer

MEMORY_CAP = 256 << 20
TEXT = (
    "A floating-point number has a sign, an exponent and a fraction. The exponent gives the range "
    "of the number, and the fraction gives its precision. When a model is too large for the memory "
    "of a computer, its weights can be stored with fewer bits. Each weight is then rounded to the "
    "nearest value that the smaller format can hold, and a group of weights shares one scale. The "
    "model makes slightly more mistakes, but it needs much less memory and it runs faster."
)


def perplexity(model, tokens):
    with torch.inference_mode():
        return math.exp(model(tokens, labels=tokens).loss)


@pytest.fixture(scope="module")
def original(real_model):
    torch.set_num_threads(1)
    tokens = AutoTokenizer.from_pretrained(real_model)(TEXT, return_tensors="pt").input_ids
    return tokens, perplexity(AutoModelForCausalLM.from_pretrained(real_model), tokens)


def test_to_mxfp4_and_back_in_little_memory(narrowfp_cli, build, real_model, tmp_path):
    weights = real_model / "model.safetensors"
    narrow, back = tmp_path / "mxfp4.safetensors", tmp_path / "back.safetensors"

    def capped(*arguments):
        """The cap counts all writable memory, whether or not it is resident."""
        command = ["prlimit", f"--data={MEMORY_CAP}", build / "bin/narrowfp", *arguments]
        return subprocess.run(command, capture_output=True, check=True).stdout

    capped("convert", weights, narrow, "--to", "mxfp4", "--threads", "4")
    capped("convert", narrow, back, "--to", "bf16", "--threads", "4")
    report = json.loads(capped("compare", narrow, weights, "--json", "--threads", "4"))
    assert report["match"]
    narrowfp_cli("compare", back, narrow)

    before, after = load_file(weights), load_file(back)
    assert {tensor["name"] for tensor in report["tensors"]} == before.keys() == after.keys()
    for tensor in report["tensors"][1::9]:
        signal, decoded = before[tensor["name"]].double(), after[tensor["name"]].double()
        decibels = 10 * torch.log10(signal.square().sum() / (decoded - signal).square().sum())
        assert float(tensor["sqnr"]) == pytest.approx(decibels.item(), abs=0.01)


@pytest.mark.parametrize(
    ("flags", "most_loss"),
    [(["--to", "fp8_row", "--like", "compressed-tensors"], 1.05), (["--to", "nvfp4"], 1.5)],
)
def test_it_loads_in_transformers(narrowfp_cli, real_model, original, tmp_path, flags, most_loss):
    """A bf16 model holds FP8's scales in bf16, so they are chosen as compressed-tensors does."""
    out, decoded = tmp_path / "out", tmp_path / "decoded.safetensors"
    narrowfp_cli("convert", real_model, out, *flags, "--convention", "compressed-tensors")
    model, found = AutoModelForCausalLM.from_pretrained(out, output_loading_info=True)
    assert not any(found.values())

    tokenizer = AutoTokenizer.from_pretrained(out)
    prompt = tokenizer("Monday, Tuesday, Wednesday,", return_tensors="pt")
    reply = tokenizer.decode(model.generate(**prompt, max_new_tokens=3, do_sample=False)[0])
    tokens, before = original
    after = perplexity(model, tokens)
    print(f"\n{flags[1]}: perplexity {before:.2f} before, {after:.2f} after; {reply!r}")
    assert re.search(r"Wednesday,.* \w+day", reply)
    assert after < before * most_loss

    narrowfp_cli("convert", out, decoded, "--to", "bf16")
    theirs = model.state_dict()
    for name, ours in load_file(decoded).items():
        assert torch.equal(ours, theirs[name]), name
