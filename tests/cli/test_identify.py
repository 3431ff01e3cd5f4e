import numpy as np
from narrow_oracle import DTYPES
from numpy_tensors import quantize


def likes(rows):
    return [row["like"] for row in rows]


def test_ties_and_scales_tell_producers_apart(ask, file_of, normal):
    x = normal(64, 128).astype(DTYPES["bf16"])
    source = file_of(w=x, norm=x[0])

    # ggml takes the floor rule, breaks ties toward zero, and never writes -0.
    ggml = quantize(x, "mxfp4", rounding="nearest-zero")
    ggml.elements[ggml.elements == 0] = 0
    answer = ask("identify", file_of(w=ggml, norm=x[0]), source)
    assert (likes(answer["matches"]), answer["ambiguous"], answer["tensors"]) == (
        ["ggml"],
        False,
        1,
    )

    answer = ask("identify", file_of(w=quantize(x, "mxfp4"), norm=x[0]), source)
    assert {"default", "torchao"} <= set(likes(answer["matches"]))
    assert {"ggml", "quark"} <= set(likes(answer["others"]))
    assert answer["ambiguous"]

    matches = ask("identify", file_of(w=quantize(x, "mxfp4", "ceil")), f"{source}:w")["matches"]
    assert ("torchao", "ceil") in [(row["like"], row["scale_rule"]) for row in matches]


def test_plain_casts_differ_only_past_the_range(ask, narrowfp_cli, file_of):
    def files(*values):
        x = np.array(values, np.float32)
        return file_of(x=x.astype(DTYPES["e4m3"])), file_of(x=x)

    assert "cannot tell them apart" in narrowfp_cli("identify", *files(0.3, 17)).stdout
    assert "Only ml_dtypes gives" in narrowfp_cli("identify", *files(0.3, 465)).stdout


def test_changed_bytes_are_counted(ask, file_of, normal):
    x = normal(300, 256)
    tensor = quantize(x, "nvfp4")
    tensor.elements.view(np.uint8)[[0, 299], 5] ^= 1
    tensor.scales.view(np.uint8)[280, 3] ^= 1
    answer = ask("identify", file_of(w=tensor), file_of(w=x), status=1)
    assert (answer["matches"], answer["others"][0]["differing_bytes"]) == ([], 3)


def test_the_source_must_fit(narrowfp_cli, file_of, normal):
    source = file_of(w=normal(2, 32))
    assert "no tensor of" in narrowfp_cli("identify", source, source, status=2).stderr
    other = file_of(w=quantize(normal(3, 32), "mxfp4"))
    assert "differ in shape" in narrowfp_cli("identify", other, source, status=2).stderr
    assert "comes first" in narrowfp_cli("identify", source, other, status=2).stderr
