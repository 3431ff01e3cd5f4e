"""The lane variables and commands on a GPU, under cuda-gdb."""

import os
import subprocess

import pytest

pytestmark = pytest.mark.usefixtures("gpu")

PLACE = (
    r'printf "%s %s %s %d of %d, kernel says %d/%d\n", $_dispatch_pos, $_thread_workgroup_pos, '
    "$_lane_workgroup_pos, $_lane, $_lane_count, wave, lane"
)
CHOSEN = "(2,1,3)/3 3 [7,3,1] 23 of 32, kernel says 3/23"


@pytest.fixture(scope="module")
def debug(cuda_gdb):
    return lambda *commands: cuda_gdb("lanes.cu", commands)


@pytest.fixture(scope="module")
def positions(line):
    return line("lanes.cu", "positions")


@pytest.mark.parametrize(
    "request_",
    [
        "narrowfp break {} --group 2,1,3 --thread 7,3,1",
        "narrowfp break {} --group 2,1,3 if wave == 3 && $_lane == 23",
        "narrowfp break {} --thread 7,3,1 if group == 23",
        'break {} if $_lane == 23 && $_streq($_dispatch_pos, "(2,1,3)/3")',
    ],
)
def test_one_stop_in_the_chosen_lane(debug, positions, request_):
    *_, place, ending = debug(request_.format(positions), "run", PLACE, "continue")
    assert place == CHOSEN
    assert "exited normally" in ending


def test_a_condition_on_the_kernels_own_variables(debug, positions):
    condition = "$_mx_get_scaled_float(packed)[0] == 3 && group == 23 && wave == 3 && $_lane == 23"
    load = ["tbreak positions", "run"]
    *_, place, ending = debug(*load, f"break {positions} if {condition}", "c", PLACE, "c")
    assert place == CHOSEN
    assert "exited normally" in ending


def test_the_variables_follow_the_focus(debug, positions):
    moves = {
        "cuda lane 3": "(2,1,3)/3 3 [3,2,1] 3 of 32, kernel says 3/3",
        "lane 30": "(2,1,3)/3 3 [14,3,1] 30 of 32, kernel says 3/30",
        "cuda thread (7,3,1)": CHOSEN,
    }
    commands = [command for move in moves for command in (move, PLACE)]
    stop = f"narrowfp break {positions} --group 2,1,3 --thread 7,3,1"
    *outputs, _, on_host = debug(stop, "run", *commands, "thread 1", "print $_dispatch_pos")
    assert outputs[3::2] == list(moves.values())
    assert "lane 30 (CUDA Lane " in outputs[4]
    assert on_host == '$1 = ""'


def test_lane_commands_with_finished_and_unused_lanes(debug, line):
    _, _, listed, applied, kept, finished, count, _, other_wave, dispatches = debug(
        f"narrowfp break {line('lanes.cu', 'ragged')} --thread 67",
        "run",
        "info lanes -all 0-5",
        "lane apply all -q output square",
        "print $_lane",
        "lane 1",
        "print $_lane_count",
        "narrowfp wave 1",
        "print square",
        "info dispatches",
    )
    rows = [row.lstrip("* ").split(maxsplit=5) for row in listed.splitlines()[1:]]
    assert [row[1] for row in rows] == list("AIAAAU")
    assert rows[1][5] == "(0,0,0)[65,0,0] (finished)"
    assert "ragged" in rows[0][5]
    assert applied == f"{64**2}(finished)\n{66**2}{67**2}{68**2}"
    assert (kept, count, other_wave) == ("$1 = 3", "$2 = 5", f"$3 = {32**2}")
    assert finished == "Lane 1 has finished, so cuda-gdb cannot focus on it."
    assert "info cuda kernels" in dispatches


def test_a_gpu_core_file(cuda_gdb, cuda_program, tmp_path):
    core = tmp_path / "gpu.core"
    asked = {"CUDA_ENABLE_COREDUMP_ON_EXCEPTION": "1", "CUDA_COREDUMP_FILE": str(core)}
    subprocess.run(
        [cuda_program("lanes.cu"), "trap"], env=os.environ | asked, cwd=tmp_path, check=False
    )
    commands = [f"target cudacore {core}", "print $_lane_workgroup_pos", "lane 2", "print square"]
    assert cuda_gdb("lanes.cu", commands)[1::2] == ['$1 = "[67,0,0]"', f"$2 = {66**2}"]


def test_one_lane_in_a_million(debug, line):
    stop = f"narrowfp break {line('lanes.cu', 'million')} --group 4000 --thread 77"
    assert debug(stop, "run", "print index")[-1] == f"$1 = {4000 * 256 + 77}"
