"""HIP's headers and launch syntax stay out of sight too."""

import re
import subprocess

from gdb_driver import run_gdb
from lane_programs import HERE, line_of, stop, value


def at(thread, mark):
    return f"(0,0,0)[{thread},0,0]", line_of(mark, "lanes.hip")


def test_stepping_and_frames_in_a_hip_kernel(build, tmp_path):
    program = tmp_path / "lanes"
    compiler = [build / "bin/narrowfp-hipcc", "-g", "-O0", "lanes.hip", "-o", program]
    subprocess.run(compiler, check=True, cwd=HERE)
    start = [f"tbreak {line_of('first line', 'lanes.hip')}", "run"]
    other = ["lane 2", "backtrace", "print value", "print threadIdx.x", "print blockDim.x"]
    onward = ["finish", "info dispatches", "step", "step"]
    out = run_gdb(build, [program], [*start, *["step"] * 4, *other, *onward])
    assert list(map(stop, out[2:5])) == [
        at(0, "the barrier"),
        at(0, "the call"),
        at(0, "the shuffle"),
    ]
    assert stop(out[6]) == at(2, "the shuffle")
    assert re.findall(r" in ([\w:]+)", out[7]) == ["from_neighbour", "demo::swap_pairs"]
    assert list(map(value, out[8:11])) == ["20", "2", "4"]
    assert stop(out[11]) == at(2, "the call")
    assert re.search(r"Value returned is \$\d+ = 30", out[11])
    assert out[12].endswith("demo::swap_pairs")
    assert list(map(stop, out[13:])) == [at(2, "the store"), at(2, "the end")]
