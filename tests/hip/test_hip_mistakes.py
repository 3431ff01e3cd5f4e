"""A kernel's mistake is reported at the user's line."""

import pytest
from hip_programs import LANE, PROGRAMS, planted_lines


@pytest.mark.parametrize(
    ("kernel", "cause", "error"),
    [
        ("barriers", "different barriers", "hipErrorLaunchFailure"),
        ("mask", "wait for each other", "hipErrorLaunchFailure"),
        ("overflow", "stack", "hipErrorIllegalAddress"),
        ("crash", "address", "hipErrorIllegalAddress"),
        ("assertion", "`!is_chosen()` failed", "hipErrorAssert"),
        ("grid_sync", "cannot synchronise", "hipErrorLaunchFailure"),
    ],
)
@pytest.mark.parametrize("flags", [(), ("-g",)], ids=["default", "debug"])
def test_mistake_is_reported_at_its_lane_and_line(compiled, run, flags, kernel, cause, error):
    # The program checks no errors and returns 0, yet must not seem to have passed.
    done = run(compiled(PROGRAMS / "mistakes.hip", *flags), kernel, status=1)
    assert done.stdout == error + "\n"
    for part in [f"kernel {kernel}, workgroup (2,0,0)", LANE, cause, *planted_lines(kernel)]:
        assert part in done.stderr
