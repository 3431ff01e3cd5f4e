"""What values.cu holds, and the checks that are the same on the GPU and on the host."""

import numpy as np
from narrow_oracle import assert_same, decode
from printed_types import NO_LIMITS, Case, families, numbers_in

CASES = [
    *families("__nv_fp8", e4m3="e4m3", e5m2="e5m2", e8m0="e8m0"),
    *families("__nv_fp6", e2m3="e2m3", e3m2="e3m2"),
    *families("__nv_fp4", e2m1="e2m1"),
    *(Case("__half", "f16", 2), Case("__half2", "f16", 4)),
    *(Case("__nv_bfloat16", "bf16", 2), Case("__nv_bfloat162", "bf16", 4)),
]
# The arguments of `made`, for E4M3, E5M2, E2M3, E3M2 and E2M1.
MADE = [
    ([448.0, -(2.0**-9), -0.0, 13.0], 1.0),
    ([2.5, -3072.0, 2.0**-16, 57344.0], 2.0),
    ([7.5, -0.125, -0.0, 2.25], 4.0),
    ([-28.0, 0.0625, 1.75, 10.0], 8.0),
    ([6.0, -1.5, 0.5, -0.0], 0.25),
]
REFUSALS = {
    "$_mx_get_scaled_float(multiplier)": "expected a narrow float",
    "$_mx_get_scaled_float(&pair)": "expected a narrow float",
    "$_mx_get_scaled_float(pair, four)": "expected one number",
    "$_mx_get_scaled_float(pair, scale, 5)": "4 were given",
    "$_mx_get_scaled_float()": "missing 1 required",
}


def filled(first, count=256):
    """The bytes that `fill` makes."""
    index = np.arange(count)
    return (first + index * 37 + index // 256).astype(np.uint8)


def check_every_code(cuda_gdb, stop, places):
    """`places` gives each `every_type` with the first of its bytes."""
    prints = [(place, case) for place in places for case in CASES]
    commands = [f"print {place}.{case.type}_" for place, case in prints]
    outputs = cuda_gdb("values.cu", [*NO_LIMITS, f"break {stop}", "run", *commands])[4:]
    for (place, case), output in zip(prints, outputs, strict=True):
        expected = decode(filled(places[place]), case.format, case.packed)
        assert_same(numbers_in(output), expected, f"{place} as {case.type}: {output[:200]}")


def made_values(values, scale):
    """Yield expressions in `made`, with the numbers that each should show."""
    yield "scale", [scale]
    for name, count in (("one", 1), ("pair", 2), ("four", 4)):
        yield name, values[:count]
        for argument, factor in (("", 1), (", 3", 3), (", 0.5", 0.5), (", scale", scale)):
            for raw in ("", "/r "):
                call = f"{raw}$_mx_get_scaled_float({name}{argument})"
                yield call, [value * factor for value in values[:count]]


def check_made_values(cuda_gdb, start, stop, *, on_gpu):
    expected = [list(made_values(*each)) for each in MADE]
    commands = [
        command
        for each in expected
        for command in ("continue", *(f"print {expression}" for expression, _ in each), "whatis $")
    ]
    commands += [f"print {expression}" for expression in REFUSALS]
    setup = [f"break {start}", "run", "delete", f"break {stop}"]
    outputs = iter(cuda_gdb("values.cu", setup + commands, python_may_fail=True)[len(setup) :])
    for each in expected:
        stopped = next(outputs)
        assert "made<" in stopped, stopped
        assert ("<<<(1,1,1),(1,1,1)>>>" in stopped or "CUDA thread hit" in stopped) == on_gpu
        for expression, numbers in each:
            output = next(outputs)
            shown = numbers_in(output).astype(np.float32)  # GDB gives a float nine digits.
            assert_same(shown, numbers, f"{expression}: {output}")
        assert next(outputs) == "type = float __attribute__ ((vector_size(4)))"
    for reason, output in zip(REFUSALS.values(), outputs, strict=True):
        assert reason in output
