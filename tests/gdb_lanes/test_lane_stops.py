"""Stopping and stepping in kernels."""

import subprocess

from gdb_driver import PYTHON_FAULTS, gdb_command
from lane_programs import c_program, debug, line_of, stop, value


def at(thread, mark):
    return f"(0,0,0)[{thread},0,0]", line_of(mark)


def test_a_position_is_reached_without_asking_gdb_about_each_lane(build):
    # A million conditions would take minutes. The count shows how many GDB saw.
    count = "python import narrowfp_gdb.lanes.cpu.breaks as b; calls = []; f = b.AtPosition.invoke"
    count += "; b.AtPosition.invoke = lambda *a: calls.append(1) or f(*a)"
    position = f"narrowfp break {line_of('plain store')} --group 15,14,13 --thread 7,3,1"
    commands = [count, position, "run", "print flat", "continue", "python print(len(calls))"]
    out = debug(build, commands, "million")
    assert stop(out[2]) == ("(15,14,13)[7,3,1]", line_of("plain store"))
    assert value(out[3]) == str(7 + 3 * 16 + 128)
    assert "exited normally" in out[4]
    assert out[5] == "1"


def test_position_breakpoints_behave_as_others_do(build):
    store = line_of("the store")
    out = debug(
        build,
        [
            f"narrowfp break {store} --thread=2,1",
            f"narrowfp break --group 1 lanes.c:{store} if flat > 66",
            "run",
            "continue",
            "disable 1",
            "continue",
            "delete 2",
            "continue",
            "enable 1",
            "run",
        ],
    )
    positions = [stop(out[index])[0] for index in (2, 3, 5, 9)]
    assert positions == ["(0,0,0)[2,1,0]", "(1,0,0)[2,1,0]", "(1,0,0)[21,2,0]", "(0,0,0)[2,1,0]"]
    assert "exited normally" in out[7]


def test_a_position_that_no_lane_has_is_pointed_out(build):
    store = line_of("the store")
    positions = ["--group 1 --thread 66", "--thread 2,1 if 0", "--group 0,1"]
    *_, ended = debug(build, [*(f"narrowfp break {store} {each}" for each in positions), "run"])
    assert [line for line in ended.splitlines() if "no lane ran" in line] == [
        "warning: While breakpoint 1 was set, no lane ran in workgroup (1,0,0) as thread [66,0,0].",
        "warning: While breakpoint 3 was set, no lane ran in workgroup (0,1,0).",
    ]


def test_a_condition_can_name_the_position_before_any_run(build):
    condition = f"break {line_of('the store')} if threadIdx.x == 4 && blockIdx.x == 2"
    out = debug(build, [condition, "run", "run"])
    assert stop(out[1]) == stop(out[2]) == ("(2,0,0)[4,0,0]", line_of("the store"))


def test_a_watchpoint_stops_in_the_lane_that_writes(build):
    out = debug(build, ["tbreak main", "run", "watch -l out[200]", "continue", "print mine"])
    assert stop(out[3])[0] == "(2,0,0)[16,2,0]"
    assert "New value = 204124" in out[3]
    assert value(out[4]) == "204124"


def test_stepping_stays_in_the_lane_and_out_of_the_runtime(build):
    start = [f"tbreak {line_of('before the barrier')}", "run"]
    out = debug(build, [*start, "step", "step", "step", "step", "finish", "next", "next"], "pair")
    assert list(map(stop, out[2:])) == [
        at(0, "the barrier"),
        at(0, "after the barrier"),
        at(0, "helper barrier"),
        (at(0, "helper barrier")[0], line_of("helper barrier") + 1),
        at(0, "after the barrier"),
        at(0, "the store"),
        at(0, "the end"),
    ]
    assert all("[Current lane is 0," in output for output in out[2:])


def test_a_step_off_the_kernels_end_says_where_it_goes(build):
    first = [f"tbreak {line_of('the end')} if threadIdx.x == 1", "run", "next"]
    last = [f"narrowfp break {line_of('the end')} --thread 2", "continue", "next"]
    out = debug(build, first + last, "pair")
    assert out[2].startswith("[Lane 1 has finished]\n[Switching to thread 1, lane 2 ")
    assert stop(out[2]) == at(2, "first line")
    assert out[5].startswith("[Lane 2 has finished]\nlaunch_named (")
    assert stop(out[5]) == (None, line_of("the pair's launch"))


def test_stepping_acts_on_the_selected_lane(build):
    start = [f"tbreak {line_of('before the barrier')}", "run"]
    out = debug(build, [*start, "lane 2", "next", "lane 1", "next", "lane 0", "next"], "pair")
    assert stop(out[3]) == (at(2, "first line")[0], line_of("first line") + 1)
    assert out[5] == "Lane 1 cannot be stepped (finished)."
    assert stop(out[7]) == at(0, "after the barrier")


def test_until_keeps_its_lane_and_advance_says_when_it_does_not(build):
    start = [f"narrowfp break {line_of('before the barrier')} --thread 2", "run"]
    moves = [f"{move} {line_of('the store')}" for move in ("until", "advance")]
    out = debug(build, [*start, moves[0], "run", moves[1]], "pair")
    assert (stop(out[2]), stop(out[4])) == (at(2, "the store"), at(0, "the store"))
    assert "[Switching to thread 1, lane 0 " in out[4]


def test_a_crash_stops_in_its_lane(build):
    out = debug(build, ["run", "continue"], "crashing")
    assert "SIGSEGV" in out[0]
    assert stop(out[0]) == at(3, "the crash")
    assert f"lanes.c:{line_of('the crash')}" in out[1]
    assert "exited with code 01" in out[1]


def test_a_deadlock_stops_while_its_lanes_can_be_seen(build):
    out = debug(build, ["run", "lane 2", "continue"], "stuck")
    assert "at different barriers" in out[0]
    assert stop(out[0]) == at(0, "another barrier")
    assert stop(out[1]) == at(2, "one barrier")
    assert "exited with code 01" in out[2]


def test_stepping_as_an_ide_does(build):
    commands = [
        f"-break-insert -t -c threadIdx.x==2 lanes.c:{line_of('the store')}",
        "-exec-run",
        "-data-evaluate-expression $_lane",
        "-exec-next",
        "-exec-next",
        "-stack-info-frame",
    ]
    done = subprocess.run(
        gdb_command(build, "--interpreter=mi", "--args", c_program(build), "pair"),
        input="".join(f"{command}\n" for command in commands),
        capture_output=True,
        text=True,
        timeout=300,
        check=True,
    )
    assert not any(fault in done.stdout + done.stderr for fault in PYTHON_FAULTS)
    assert '^done,value="2"' in done.stdout
    assert "[Lane 2 has finished]" in done.stdout
    assert 'func="launch_named"' in done.stdout.split("^done,frame=")[1]
