"""Arrays of every kind go in and out, without copies where they are dense."""

import array
import gc
import multiprocessing
import sys
import threading
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import narrowfp
import numpy as np
import pytest

VALUES = np.random.default_rng(1).normal(size=(6, 70)).astype(np.float32)


def e4m3(values):
    return np.asarray(values, np.float32).astype(ml_dtypes.float8_e4m3fn).view(np.uint8)


class OnlyDLPack:
    def __init__(self, inner, device=1):
        self.__dlpack__ = inner.__dlpack__
        self.__dlpack_device__ = lambda: (device, 0)


@pytest.mark.parametrize(
    "arrange",
    [
        lambda x: x.T,
        lambda x: x[::2, ::-3],
        lambda x: x[:0],
        lambda x: x[:, :0],
        lambda x: x[2, 3],
        lambda x: np.broadcast_to(x[0], (3, 70)).copy().T,
        lambda x: x.reshape((1,) * 30 + x.shape),
    ],
)
@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: OnlyDLPack(np.asarray(x))])
def test_any_strides_and_shape(arrange, wrap):
    codes = narrowfp.encode(wrap(arrange(VALUES)), "e4m3")
    np.testing.assert_array_equal(codes, e4m3(arrange(VALUES)), strict=True)


@pytest.mark.parametrize(
    "values",
    [
        VALUES.astype(">f4"),
        np.frombuffer(b"." + VALUES.tobytes(), np.float32, offset=1),
        np.broadcast_to(VALUES[0], (3, 70)),
        VALUES.astype(ml_dtypes.bfloat16).T,
        VALUES.astype(ml_dtypes.float4_e2m1fn),
        VALUES.astype(np.float16),
        memoryview(VALUES),
        array.array("f", VALUES[0]),
        VALUES.tolist(),
        [1, -3, 200],
        [True, False],
        0.3,
        ml_dtypes.bfloat16(1.5),
    ],
    ids=lambda values: type(values).__name__,
)
def test_any_kind_of_input(values):
    np.testing.assert_array_equal(narrowfp.encode(values, "e4m3"), e4m3(values), strict=True)


@pytest.mark.parametrize(
    ("numbers", "rounded_up"),
    [
        ([2**63 + 1, 1], [2**63 + 2**40, 1]),
        (2**127, 2**127),
        ([[2**100], [-0.5]], [[2**100], [-0.5]]),
        ([ml_dtypes.float4_e2m1fn(1), np.int8(100)], [1, 100]),
        ([np.inf, 3], [np.inf, 3]),
    ],
)
def test_a_list_is_read_exactly(numbers, rounded_up):
    assert narrowfp.encode(numbers, "f32", rounding="up").view("f4").tolist() == rounded_up


def test_a_list_of_f64_codes_of_both_signs():
    assert narrowfp.decode([0x3FF0000000000001, 0xC000 << 48], "f64").tolist() == [1 + 2**-52, -2]


def test_bytes_are_codes_and_a_bytearray_is_an_output():
    out = bytearray(2)
    narrowfp.encode(narrowfp.decode(b"\x38\xc0", "e4m3"), "e5m2", out=out)
    assert out == b"\x3c\xc0"


@pytest.mark.parametrize("wrap", [lambda x: x, OnlyDLPack, memoryview])
def test_dense_arrays_are_not_copied(wrap):
    values, codes = np.ones(1 << 20, np.float32), np.zeros(1 << 20, np.uint8)
    typed = codes.view(ml_dtypes.float8_e4m3fn)
    tracemalloc.start()
    narrowfp.encode(wrap(values), "e4m3", out=wrap(codes))
    narrowfp.decode(typed, out=wrap(values))
    assert narrowfp.compare(typed, wrap(values))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < codes.nbytes / 4
    assert set(codes[::1000]) == {0x38}


def test_a_dlpack_array_is_let_go():
    values = VALUES.copy()
    alive = weakref.ref(values)
    narrowfp.encode(OnlyDLPack(values), "e4m3")
    del values
    gc.collect()
    assert alive() is None


def test_out_may_be_typed_strided_swapped_or_the_input():
    typed = np.zeros((70, 12), ml_dtypes.float8_e4m3fn)
    out = typed.T[::2]
    assert narrowfp.encode(VALUES, "e4m3", out=out) is out
    np.testing.assert_array_equal(out.view(np.uint8), e4m3(VALUES))
    assert not typed.view(np.uint8)[:, 1::2].any()

    swapped = narrowfp.decode(out, out=np.empty(VALUES.shape, ">f8"))
    np.testing.assert_array_equal(swapped, out.astype(np.float64))

    memory = np.zeros(VALUES.size, np.float32)
    memory.view(np.uint8)[: VALUES.size] = e4m3(VALUES).ravel()
    narrowfp.decode(memory.view(np.uint8)[: VALUES.size], "e4m3", out=memory)
    np.testing.assert_array_equal(memory, swapped.ravel())


@pytest.mark.parametrize(
    ("values", "out", "exception", "reason"),
    [
        (VALUES.astype(np.complex64), None, TypeError, "no format for arrays of complex64"),
        (["1.0"], None, TypeError, "no format"),
        (OnlyDLPack(VALUES.astype(np.complex64)), None, TypeError, "complex64"),
        (OnlyDLPack(VALUES, device=8), None, TypeError, "not in the processor's memory"),
        (np.ones((1,) * 33), None, ValueError, "limit is 32"),
        (VALUES, np.empty((70, 6), np.uint8), ValueError, r"\(70, 6\); expected \(6, 70\)"),
        (VALUES, np.empty((6, 70), np.uint16), TypeError, "out holds u16"),
        (VALUES, np.empty((6, 70), ml_dtypes.float8_e5m2), TypeError, "out holds e5m2"),
        ([2**60 + 1, 0.5], None, ValueError, "0x1000000000000001 would be rounded twice"),
        (10**400, None, ValueError, "rounded twice"),
        ([2**70, "1"], None, TypeError, "no format"),
        (np.ma.masked_less(VALUES, 0), None, TypeError, "mask would be lost"),
        ([1, 2], np.ndarray(2, np.uint8, bytearray(1), strides=0), ValueError, "out is broadcast"),
        ([1.0], b".", ValueError, "read-only"),
        ([1.0], [0], TypeError, "out must be an array"),
    ],
)
def test_refusals(values, out, exception, reason):
    with pytest.raises(exception, match=reason):
        narrowfp.encode(values, "e4m3", out=out)


def test_the_gil_is_released():
    # With so long an interval, this thread goes on only when the other lets go of the GIL: in the
    # call, or else when it has finished.
    values, codes = np.ones(1 << 20), np.zeros(1 << 20, np.uint8)
    seen, finished = threading.Event(), threading.Event()

    def work():
        for _ in range(500):
            if not seen.is_set():
                narrowfp.encode(values, "e4m3", out=codes, threads=1)
        finished.set()

    worker = threading.Thread(target=work)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker.start()
        assert not finished.is_set()
    finally:
        seen.set()
        worker.join()
        sys.setswitchinterval(interval)


def test_calls_from_many_threads():
    def differs(columns):
        values = VALUES[:, :columns]
        both = narrowfp.encode(values, "e4m3"), narrowfp.quantize(values, "e4m3").data
        return any(not np.array_equal(codes, e4m3(values)) for codes in both)

    with ThreadPoolExecutor(4) as pool:
        assert not any(pool.map(differs, [*range(70)] * 4))


def threaded_codes():
    return narrowfp.encode(np.tile(VALUES, (10_000, 1)), "e4m3", threads=4)[-6:]


def test_threads_work_after_fork():
    threaded_codes()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(threaded_codes).get(60), e4m3(VALUES))
