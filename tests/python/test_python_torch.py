"""PyTorch's tensors go in, and come out as PyTorch's."""

import tracemalloc

import narrowfp
import numpy as np
import pytest
import torch
from narrowfp.testing import assert_close

VALUES = torch.randn(8, 64, generator=torch.Generator().manual_seed(5))
FP8 = [torch.float8_e4m3fn, torch.float8_e5m2, torch.float8_e4m3fnuz, torch.float8_e5m2fnuz]


class OnlyDLPack:
    def __init__(self, tensor):
        self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__


@pytest.mark.parametrize("dtype", [*FP8, torch.bfloat16, torch.float16], ids=str)
def test_casts_are_those_of_torch(dtype):
    typed = VALUES.to(dtype)
    assert torch.equal(narrowfp.encode(VALUES, dtype).view(dtype).float(), typed.float())
    out = narrowfp.encode(VALUES, dtype, out=torch.empty(64, 8, dtype=dtype).T)
    assert torch.equal(out.float(), typed.float())
    assert torch.equal(narrowfp.decode(typed.T), typed.T.float())
    np.testing.assert_array_equal(
        narrowfp.decode(OnlyDLPack(typed[1:, ::2])), typed[1:, ::2].float()
    )
    assert_close(typed, VALUES)


@pytest.mark.parametrize(
    "tensor",
    [
        torch.nn.Parameter(VALUES),
        torch.complex(VALUES, VALUES).conj().imag,
        VALUES[0].expand(3, 64),
        VALUES[1, 2],
        VALUES[:0],
        VALUES > 0,
    ],
    ids=["parameter", "negated view", "expanded", "scalar", "empty", "bool"],
)
def test_any_kind_of_tensor(tensor):
    codes = narrowfp.encode(tensor, "bf16")
    assert torch.equal(narrowfp.decode(codes, "bf16", dtype="bf16"), tensor.bfloat16())


def test_tensors_are_not_copied():
    values = torch.ones(1 << 20, dtype=torch.bfloat16)
    out = torch.empty(1 << 20, dtype=torch.float8_e4m3fn)
    assert narrowfp._tensor.c_tensor(values).data == values.data_ptr()
    tracemalloc.start()
    narrowfp.encode(values, "e4m3", out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 18
    assert torch.equal(out.float(), values.float())


def test_pairs_of_fp4():
    pairs = torch.tensor([[0x21, 0xF7]], dtype=torch.uint8).view(torch.float4_e2m1fn_x2)
    values = torch.tensor([[0.5, 1, 6, -6]])
    assert torch.equal(narrowfp.decode(pairs), values)
    assert narrowfp.decode(OnlyDLPack(pairs)).tolist() == values.tolist()
    out = narrowfp.encode(values, "e2m1", out=torch.empty_like(pairs))
    assert out.view(torch.uint8).tolist() == [[0x21, 0xF7]]
    scales = torch.tensor([[4.0]]).to(torch.float8_e8m0fnu)
    assert_close(narrowfp.Tensor("mxfp4", pairs, scales), 4 * values)
    with pytest.raises(AssertionError, match="e2m1"):
        assert_close(pairs, values.flip(1))


def test_out_keeps_gradients_right():
    weight, factor = torch.ones(2, requires_grad=True), torch.ones(2)
    product = (weight * factor).sum()
    narrowfp.decode([0x40, 0x40], "e4m3", out=factor)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()
    with pytest.raises(ValueError, match="out requires grad"):
        narrowfp.decode([0x40, 0x40], "e4m3", out=weight)
    with torch.no_grad():
        assert narrowfp.decode([0x40, 0x40], "e4m3", out=weight).tolist() == [2, 2]
    with torch.inference_mode():
        assert narrowfp.decode([0x40], "e4m3", out=torch.ones(1)).tolist() == [2]


def test_refusals():
    with pytest.raises(ValueError, match="out is broadcast"):
        narrowfp.encode([1, 2], "e4m3", out=torch.zeros(1, dtype=torch.uint8).expand(2))
    with pytest.raises(ValueError, match="undo the tensor's transpose"):
        narrowfp.decode(torch.empty(2, 3, dtype=torch.float4_e2m1fn_x2).T)
    with pytest.raises(TypeError, match="to_dense"):
        narrowfp.encode(VALUES.to_sparse(), "e4m3")
    with pytest.raises(TypeError, match="not in the processor's memory"):
        narrowfp.encode(VALUES.to("meta"), "e4m3")
    freed = VALUES.clone()[1]
    freed.untyped_storage().resize_(0)
    with pytest.raises(TypeError, match="no memory of its own"):
        narrowfp.encode(freed, "e4m3")


def test_quantize_gives_torch_tensors():
    tensor = narrowfp.quantize(VALUES.bfloat16(), "fp8_row")
    values = tensor.data.view(torch.float8_e4m3fn).float() * tensor.scales
    assert torch.equal(tensor.dequantize(), values)
    assert torch.equal(tensor.dequantize(torch.bfloat16), values.bfloat16())
