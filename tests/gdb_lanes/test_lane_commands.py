"""The lane commands and variables, at a stop and in core files."""

import os
import re
import resource
import subprocess

import pytest
from gdb_driver import gdb_command, run_gdb
from lane_programs import c_program, debug, line_of, stop, value

VARIABLES = [
    "_lane",
    "_lane_count",
    "_dispatch_pos",
    "_thread_workgroup_pos",
    "_lane_workgroup_pos",
]
PRINT_VARIABLES = [f"print ${name}" for name in VARIABLES]
ON_THE_HOST = ["0", "0", '""', '""', '""']

# Here lane 0 waits at the barrier, lane 1 has finished, lane 2 waits, and the rest are to come.
STOP_IN_LANE_3 = [f"narrowfp break {line_of('before the barrier')} --group 1 --thread 3", "run"]


def in_lane_3(build, commands, **options):
    return debug(build, STOP_IN_LANE_3 + commands, **options)[2:]


def test_variables_in_conditions_at_stops_and_on_the_host(build):
    condition = '$_lane == 3 && $_lane_count == 5 && $_streq($_dispatch_pos, "(1,0,0)/1")'
    condition += ' && $_streq($_thread_workgroup_pos, "1")'
    condition += ' && $_streq($_lane_workgroup_pos, "[21,2,0]")'
    breaks = [
        f"break {line_of('the store')} if {condition}",
        f"break {line_of('after the launch')}",
    ]
    commands = [*PRINT_VARIABLES, *breaks, "run", *PRINT_VARIABLES, "continue", *PRINT_VARIABLES]
    out = debug(build, [*commands, "print $6"])
    assert list(map(value, out[:5])) == ON_THE_HOST
    assert stop(out[7]) == ("(1,0,0)[21,2,0]", line_of("the store"))
    assert list(map(value, out[8:13])) == ["3", "5", '"(1,0,0)/1"', '"1"', '"[21,2,0]"']
    assert stop(out[13]) == (None, line_of("after the launch"))
    assert list(map(value, out[14:19])) == ON_THE_HOST
    assert value(out[19]) == "3"


def test_waves_of_32(build):
    commands = [f"narrowfp break {line_of('the store')} --thread 21,1", "run", *PRINT_VARIABLES]
    out = debug(build, commands, env=os.environ | {"NARROWFP_WAVE_SIZE": "32"})
    assert list(map(value, out[2:])) == ["12", "32", '"(0,0,0)/1"', '"1"', '"[21,1,0]"']


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_a_selected_lane_has_its_own_state(build, optimisation):
    looks = ["print flat", "print threadIdx", "print $_lane", "backtrace"]
    out = in_lane_3(build, ["lane 2", *looks, "lane 3", *looks, "lane"], optimisation=optimisation)
    assert out[0].startswith(
        "[Switching to thread 1, lane 2 (AMDGPU Lane 1:1:1:3/2 (1,0,0)[2,0,0])]\n"
    )
    assert list(map(value, out[1:4])) == ["2", "{x = 2, y = 0, z = 0}", "2"]
    assert re.fullmatch(rf"#\d+ .*staged \(.*\) at lanes.c:{line_of('the barrier')}", out[4])
    assert list(map(value, out[6:9])) == ["3", "{x = 3, y = 0, z = 0}", "3"]
    assert re.fullmatch(r"#0 .*staged \(.*\) at lanes.c:\d+", out[9])
    assert out[10] == "[Current lane is 3, thread 1 (AMDGPU Lane 1:1:1:3/3 (1,0,0)[3,0,0])]"


def test_a_waiting_lanes_variable_can_be_set(build):
    after = [f"tbreak {line_of('after the launch')}", "continue", "print out[69]@4"]
    out = in_lane_3(build, ["lane 2", "set var mine = 21", *after])
    assert value(out[-1]) == "{202000, 0, 42, 202006}"


def test_calls_and_frame_commands_keep_the_lane(build):
    call = "print (int) abs(-4)"
    out = in_lane_3(build, ["lane 2", call, "print $_lane", "print mine", "frame 0", "print mine"])
    assert list(map(value, out[1:4])) == ["4", "2", "101002"]
    assert "That frame is another lane's" in out[4]
    assert value(out[5]) == "101002"


def test_up_goes_no_further_than_the_kernel(build):
    out = in_lane_3(build, ["up", "print mine", "lane 2", "up 2", "print mine"])
    assert "That frame is the runtime's" in out[0]
    assert (value(out[1]), value(out[4])) == ("1003", "101002")


def test_lanes_without_frames(build):
    looks = ["print mine", "print threadIdx.x", "backtrace"]
    out = in_lane_3(build, ["lane 1", *looks, "lane 9", *looks, "narrowfp wave 1", "lane 5"])
    assert out[0].endswith("warning: Current lane is inactive.\n(finished)")
    assert out[4].endswith("(not started)")
    assert out[1] == out[5] == 'No symbol "mine" in current context.'
    assert (value(out[2]), value(out[6])) == ("1", "9")
    assert "nfp_lane_finished" in out[3]
    assert "nfp_lane_not_started" in out[7]
    assert "(1,0,0)[18,2,0]" in out[8]
    assert out[9].endswith("[?,?,?])]\nwarning: Current lane is inactive.\n(unused)")


def ids(table):
    return [int(row[2:6]) for row in table.splitlines()[1:]]


def test_info_lanes(build):
    filters = ["info lanes -active", "info lanes -inactive 0-4", "info lanes 64", "info lanes -1"]
    last_wave = ["narrowfp wave 1", "info lanes", "info lanes -all"]
    out = in_lane_3(build, ["info lanes 1-4", "print mine", *filters, *last_wave])
    waits = f"staged (out=) at lanes.c:{line_of('the barrier')}"
    runs = f"staged (out=) at lanes.c:{line_of('before the barrier')}"
    assert re.sub(r"0x\w+ <out>", "", out[0]).splitlines() == [
        "  Id   State Target Id                            Frame",
        "  1    I     AMDGPU Lane 1:1:1:3/1 (1,0,0)[1,0,0] (finished)",
        f"  2    A     AMDGPU Lane 1:1:1:3/2 (1,0,0)[2,0,0] {waits}",
        f"* 3    A     AMDGPU Lane 1:1:1:3/3 (1,0,0)[3,0,0] {runs}",
        "  4    I     AMDGPU Lane 1:1:1:3/4 (1,0,0)[4,0,0] (not started)",
    ]
    assert value(out[1]) == "1003"
    assert (ids(out[2]), ids(out[3])) == ([0, 2, 3], [1, 4])
    assert out[4:6] == ["No lanes match '64'.", "Unrecognized option at: -1"]
    assert (ids(out[7]), ids(out[8])) == (list(range(5)), list(range(64)))
    assert out[8].endswith("(unused)")


def test_lane_apply(build):
    out = in_lane_3(
        build,
        [
            "lane 2",
            "lane apply 3 0-1 output mine",
            r'lane apply all -active -q printf "%d=%d ", $_lane, threadIdx.x',
            "lane apply all -s -q output mine % 10",
            "lane apply 0 2 print nothing",
            "lane apply 0 2 -c -q print nothing",
            "lane apply 63-70 -q output $_lane",
            "print mine",
        ],
    )
    assert out[1] == (
        "Lane 3 (AMDGPU Lane 1:1:1:3/3 (1,0,0)[3,0,0]):\n1003\n"
        "Lane 0 (AMDGPU Lane 1:1:1:3/0 (1,0,0)[0,0,0]):\n101000\n"
        "Lane 1 (AMDGPU Lane 1:1:1:3/1 (1,0,0)[1,0,0]):\n(finished)"
    )
    assert out[2:4] == ["0=0 2=2 3=3 ", "023"]
    assert (out[4].count("No symbol"), out[5].count("No symbol")) == (1, 2)
    assert out[6] == "63warning: Lane 64 does not exist on this thread."
    assert value(out[7]) == "101002"


def test_info_dispatches(build):
    out = in_lane_3(build, ["info dispatches", "info dispatches -full", "info dispatches 2"])
    assert out[0].splitlines() == [
        "  Id   Target Id                      Grid     Workgroup Fence   Kernel Function",
        "* 1    AMDGPU Dispatch 1:1:1 (PKID 0) [69,3,1] [23,3,1]  B|As|Rs staged",
    ]
    assert "Shared(0), Private(262144)" in out[1]
    assert out[2] == "No active dispatches match '2'."


def test_mistyped_commands(build):
    without_process = {
        "lane": "No thread selected",
        "info lanes": "No thread selected.",
        "info dispatches": "No dispatches are currently active.",
        "lane apply": "Please specify a lane ID list",
        "lane apply 1": "Please specify a command following the lane ID list",
        "lane apply all": "Please specify a command at the end of 'lane apply all'",
        "lane apply -1 bt": "negative value",
        "lane apply 3-1 bt": "inverted range",
        "narrowfp break main": "Usage: narrowfp break LOCATION [--group X,Y,Z] [--thread X,Y,Z]",
        "narrowfp break main --lane 1": "Unknown option --lane; expected --group or --thread.",
        "narrowfp break main --group 1,2,3,4": "--group is '1,2,3,4'; expected X, X,Y or X,Y,Z, "
        "each from 0 up.",
    }
    in_kernel = {
        "lane 64": "Lane 64 does not exist on this thread.",
        "lane -1": "Lane -1 does not exist on this thread.",
        "lane nothing": 'No symbol "nothing" in current context.',
        "narrowfp wave 2": "Wave 2 does not exist; this workgroup has 0-1.",
    }
    on_host = {"lane 0": "The selected thread is not running a kernel.", "info lanes": "No lanes."}
    leave = [f"tbreak {line_of('after the launch')}", "continue"]
    out = iter(debug(build, [*without_process, *STOP_IN_LANE_3, *in_kernel, *leave, *on_host]))
    for expected in (without_process, in_kernel, on_host):
        assert [next(out) for _ in expected] == list(expected.values())
        next(out, None), next(out, None)


def dump_core(build, kernel, folder):
    """Crash with no debugger if the system leaves core files here, else under plain GDB."""
    limit = resource.getrlimit(resource.RLIMIT_CORE)[1]
    command = [c_program(build), kernel]
    subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"NARROWFP_ON_FAULT": "abort"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (limit, limit)),
        capture_output=True,
        check=False,
    )
    if not any(folder.glob("core*")):
        plain = ["gdb", "-nx", "-batch", "-ex", "run", "-ex", "gcore core", "--args", *command]
        subprocess.run(plain, cwd=folder, capture_output=True, check=True)
    return [c_program(build), next(folder.glob("core*"))]


def test_core_file(build, tmp_path):
    looks = ["print mine", "print threadIdx.x", "print $_lane"]
    commands = [*looks, "lane 6", *looks, "backtrace", "info lanes", "lane 2"]
    out = run_gdb(build, dump_core(build, "crashing", tmp_path), commands)
    assert list(map(value, out[:3] + out[4:7])) == ["21", "3", "3", "42", "6", "6"]
    assert out[7].endswith(f"lanes.c:{line_of('crashing barrier')}")
    assert [row[7] for row in out[8].splitlines()[1:]] == list("IIIAAAAA")
    assert out[9].endswith("(finished)")


def test_core_file_of_the_plain_loop(build, tmp_path):
    commands = ["lane", "lane 4", "lane 6", "print threadIdx.x"]
    out = run_gdb(build, dump_core(build, "plain", tmp_path), commands)
    assert out[0].endswith("(1,0,0)[5,0,0])]")
    assert out[1].endswith("(finished)")
    assert out[2].endswith("(not started)")
    assert value(out[3]) == "6"


def test_a_debuggers_own_commands_and_variables_are_left_alone(build, tmp_path):
    own = tmp_path / "rocgdb.gdb"
    own.write_text(
        "define lane\necho own lane\\n\nend\n"
        "define info lanes\necho own list\\n\nend\n"
        "set $_lane = 77\n"
    )
    launcher, *arguments = gdb_command(build)
    command = [arguments[1], "-nx", "-batch", "-x", own, "-x"]
    command += [launcher.parent.parent / "share/narrowfp/gdb/load.py"]
    for step in [*STOP_IN_LANE_3, "lane", "info lanes", "output $_lane"]:
        command += ["-ex", step]
    done = subprocess.run([*command, c_program(build)], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("own lane\nown list\n77")
