"""What tests know about the programs in programs/."""

import re
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"
LANE = "lane 6 of wave 1, thread [70,0,0]"  # Where mistakes.hip goes wrong.


def assert_passes(done):
    assert re.fullmatch(r"\d{3,} checks, 0 failed\n", done.stdout), done.stdout


def planted_lines(kernel):
    lines = (PROGRAMS / "mistakes.hip").read_text().splitlines()
    found = [
        f"mistakes.hip:{n}" for n, text in enumerate(lines, 1) if text.endswith(f"// {kernel}")
    ]
    assert found
    return found
