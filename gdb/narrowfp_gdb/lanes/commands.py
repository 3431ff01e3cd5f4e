"""`info lanes`, `lane`, `lane apply`, `info dispatches`, `narrowfp wave` and `narrowfp break`."""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Sequence

import gdb

from . import text
from .model import Dim3, Dispatch, Lane, State, Target

FILTERS = ("-all", "-active", "-inactive")
APPLY_FLAGS = ("-q", "-c", "-s")
ID_OR_RANGE = re.compile(r"(\d+|\$\w*)(?:-(\d+|\$\w*))?")


def evaluate(expression: str) -> int:
    try:
        return int(gdb.parse_and_eval(expression))
    except gdb.error as error:
        raise gdb.GdbError(str(error)) from None


def parse_ids(words: Iterable[str]) -> list[range]:
    """Read numbers, convenience variables and ranges such as 2-5."""
    ranges = []
    for word in words:
        if not (match := ID_OR_RANGE.fullmatch(word)):
            raise gdb.GdbError(f"Invalid ID: {word}")
        first, last = (int(end) if end.isdigit() else evaluate(end) for end in ends_of(match))
        if first < 0:
            raise gdb.GdbError("negative value")
        if last < first:
            raise gdb.GdbError("inverted range")
        ranges.append(range(first, last + 1))
    return ranges


def ends_of(match: re.Match[str]) -> tuple[str, str]:
    return match[1], match[2] or match[1]


def is_listed(number: int, ranges: Sequence[range]) -> bool:
    return not ranges or any(number in numbers for numbers in ranges)


def take_options(argument: str, known: Sequence[str]) -> tuple[set[str], str]:
    """Split the leading options from the rest, which is kept as it was typed."""
    options: set[str] = set()
    while argument.startswith("-"):
        word, rest = split_word(argument)
        if word == "--":
            return options, rest
        if word not in known:
            raise gdb.GdbError(f"Unrecognized option at: {argument}")
        options.add(word)
        argument = rest
    return options, argument


def split_word(argument: str) -> tuple[str, str]:
    word, rest, *_ = *argument.split(maxsplit=1), "", ""
    return word, rest


def passes(state: State, options: set[str]) -> bool:
    letters = {"-all": "AIU", "-active": "A", "-inactive": "I"}
    return state.letter in ("".join(letters.get(option, "") for option in options) or "AI")


def wave_of(lane: Lane) -> list[Lane]:
    return [dataclasses.replace(lane, number=number) for number in range(lane.dispatch.wave_size)]


class LaneCommand(gdb.Command):
    def __init__(
        self, name: str, target: Target, kind: int = gdb.COMMAND_STACK, *, prefix: bool = False
    ) -> None:
        super().__init__(name, kind, gdb.COMPLETE_EXPRESSION, prefix)
        self.target = target

    def selected(self) -> Lane:
        if gdb.selected_thread() is None:
            raise gdb.GdbError("No thread selected")
        if (lane := self.target.selected()) is None:
            raise gdb.GdbError("The selected thread is not running a kernel.")
        return lane

    def switch_to(self, lane: Lane) -> None:
        self.target.select(lane)
        print(text.switching(lane))
        state = self.target.state(lane)
        if state is State.ACTIVE:
            gdb.write(text.frame_and_source())
        else:
            print(f"warning: Current lane is inactive.\n{state.remark}")


class InfoLanes(LaneCommand):
    """List the lanes of the current wave.
    Usage: info lanes [-all | -active | -inactive] [ID]...

    A is a lane that is running or waits for others; I, one that has not started or has finished;
    U, which only -all shows, one that the workgroup does not use. An ID may be a range, as in 0-7.
    """

    def invoke(self, argument: str, from_tty: bool) -> None:
        options, ids = take_options(argument, FILTERS)
        ranges = parse_ids(ids.split())
        if gdb.selected_thread() is None:
            print("No thread selected.")
            return
        selected = self.target.selected()
        lanes = [
            lane
            for lane in (wave_of(selected) if selected else [])
            if is_listed(lane.number, ranges) and passes(self.target.state(lane), options)
        ]
        if not lanes:
            print(f"No lanes match '{ids}'." if ids else "No lanes.")
            return
        with self.target.keeping_selection():
            rows = [self.row(lane, lane == selected) for lane in lanes]
        gdb.write(text.table([("", "Id", "State", "Target Id", "Frame"), *rows], (1, 4, 5, 17)))

    def row(self, lane: Lane, is_selected: bool) -> tuple[str, ...]:
        state = self.target.state(lane)
        frame = state.remark
        if state is State.ACTIVE:
            self.target.select(lane)
            frame = re.split(r"\n(?!\s)", text.frame_and_source())[0]
        mark = "*" if is_selected else ""
        return mark, str(lane.number), state.letter, text.lane_id(lane), re.sub(r"\s+", " ", frame)


class SelectLane(LaneCommand):
    """Select a lane of the current wave, or show which is selected.
    Usage: lane [NUMBER]

    Locals, the backtrace, threadIdx, $_lane and stepping then belong to that lane.
    """

    def invoke(self, argument: str, from_tty: bool) -> None:
        lane = self.selected()
        if not argument:
            print(text.current(lane))
            return
        number = evaluate(argument)
        if not 0 <= number < lane.dispatch.wave_size:
            raise gdb.GdbError(f"Lane {number} does not exist on this thread.")
        self.switch_to(dataclasses.replace(lane, number=number))


class SelectWave(LaneCommand):
    """Select a wave of the current workgroup, or show which is selected.
    Usage: narrowfp wave [NUMBER]

    Its lane 0 becomes the selected lane.
    """

    def invoke(self, argument: str, from_tty: bool) -> None:
        lane = self.selected()
        count = lane.dispatch.wave_count
        if not argument:
            print(f"[Current wave is {lane.wave} of 0-{count - 1}, workgroup ({lane.group})]")
            return
        wave = evaluate(argument)
        if not 0 <= wave < count:
            raise gdb.GdbError(f"Wave {wave} does not exist; this workgroup has 0-{count - 1}.")
        self.switch_to(dataclasses.replace(lane, wave=wave, number=0))


class LaneApply(LaneCommand):
    """Run a command in several lanes of the current wave.
    Usage: lane apply (all | ID...) [-all | -active | -inactive] [-q] [-c] [-s] COMMAND

    -q leaves out each lane's heading. An error ends the command, unless -c prints it and carries
    on, or -s hides it and lanes that print nothing. A lane that is not active has no
    variables, and is shown as such.
    """

    def invoke(self, argument: str, from_tty: bool) -> None:
        ranges, rest = self.take_ids(argument)
        options, command = take_options(rest, FILTERS + APPLY_FLAGS)
        if not command and ranges:
            raise gdb.GdbError("Please specify a command following the lane ID list")
        if not command:
            raise gdb.GdbError("Please specify a command at the end of 'lane apply all'")
        if {"-c", "-s"} <= options:
            raise gdb.GdbError("lane apply: -c and -s are mutually exclusive")
        wave = wave_of(self.selected())
        with self.target.keeping_selection():
            for lane in self.listed(wave, ranges) if ranges else wave:
                if passes(self.target.state(lane), options):
                    self.apply(lane, command, options)

    @staticmethod
    def take_ids(argument: str) -> tuple[list[range], str]:
        word, rest = split_word(argument)
        if word == "all":
            return [], rest
        if re.match(r"-\d", word):
            raise gdb.GdbError("negative value")
        words = []
        while ID_OR_RANGE.fullmatch(word):
            words.append(word)
            argument = rest
            word, rest = split_word(argument)
        if not words:
            raise gdb.GdbError("Please specify a lane ID list")
        return parse_ids(words), argument

    @staticmethod
    def listed(wave: Sequence[Lane], ranges: Iterable[range]) -> Iterator[Lane]:
        for numbers in ranges:
            yield from wave[numbers.start : numbers.stop]
            if numbers.stop > len(wave):
                missing = max(numbers.start, len(wave))
                print(f"warning: Lane {missing} does not exist on this thread.")

    def apply(self, lane: Lane, command: str, options: set[str]) -> None:
        heading = "" if "-q" in options else f"\nLane {lane.number} ({text.lane_id(lane)}):\n"
        try:
            self.target.select(lane)
            output = gdb.execute(command, to_string=True)
        except (gdb.error, gdb.GdbError) as error:
            if "-s" in options:
                return
            gdb.write(heading)
            remark = self.target.state(lane).remark
            if not remark and "-c" not in options:
                raise gdb.GdbError(str(error)) from None
            print(remark or error)
        else:
            if output or "-s" not in options:
                gdb.write(heading + output)


class InfoDispatches(LaneCommand):
    """List the kernels that are running.
    Usage: info dispatches [-full] [ID]...

    Grid counts lanes, not workgroups. -full adds the sizes of shared memory and a lane's stack.
    """

    COLUMNS = ("", "Id", "Target Id", "Grid", "Workgroup", "Fence")
    FULL_COLUMNS = ("Address Spaces", "Kernel Descriptor", "Kernel Args", "Completion Signal")

    def invoke(self, argument: str, from_tty: bool) -> None:
        options, ids = take_options(argument, ["-full"])
        ranges = parse_ids(ids.split())
        selected = self.target.selected()
        rows = [
            self.row(dispatch, selected is not None and selected.dispatch == dispatch, options)
            for dispatch in self.target.dispatches()
            if is_listed(dispatch.number, ranges)
        ]
        if rows:
            header = (*self.COLUMNS, *(self.FULL_COLUMNS if options else ()), "Kernel Function")
            gdb.write(text.table([header, *rows], (1, 4)))
        elif ids:
            print(f"No active dispatches match '{ids}'.")
        else:
            print("No dispatches are currently active.")

    @staticmethod
    def row(dispatch: Dispatch, is_selected: bool, options: set[str]) -> tuple[str, ...]:
        lanes = Dim3(*(a * b for a, b in zip(dispatch.grid, dispatch.group, strict=True)))
        full = (
            f"Shared({dispatch.shared_bytes}), Private({dispatch.private_bytes})",
            f"{dispatch.code_address:#018x}",
            f"{dispatch.arguments_address:#018x}",
            "(nil)",
        )
        return (
            "*" if is_selected else "",
            str(dispatch.number),
            text.dispatch_id(dispatch),
            f"[{lanes}]",
            f"[{dispatch.group}]",
            "B|As|Rs",  # It waits for earlier work, and memory is in order for the whole system.
            *(full if options else ()),
            dispatch.kernel,
        )


class BreakAtPosition(LaneCommand):
    """Set a breakpoint that stops in one workgroup, one thread of each, or one lane in all.
    Usage: narrowfp break LOCATION [--group X[,Y[,Z]]] [--thread X[,Y[,Z]]] [if CONDITION]

    --group is blockIdx and --thread is threadIdx; a coordinate left out is 0. Other lanes pass at
    full speed, whereas a condition takes GDB about 0.3 ms for each.
    """

    OPTION = re.compile(r"(?:^|\s)--(\S+?)(?:[=\s]\s*((?:[^\s,]*\s*,\s*)*\S*)|$)")

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        argument, *condition = re.split(r"\sif\b", argument, maxsplit=1)
        positions = {}
        for name, value in self.OPTION.findall(argument):
            if name not in ("group", "thread"):
                raise gdb.GdbError(f"Unknown option --{name}; expected --group or --thread.")
            positions[name] = self.parse_position(name, value)
        location = self.OPTION.sub("", argument).strip()
        if not location or not positions:
            raise gdb.GdbError("Usage: narrowfp break LOCATION [--group X,Y,Z] [--thread X,Y,Z]")
        self.target.break_at(
            location, positions.get("group"), positions.get("thread"), "".join(condition).strip()
        )

    @staticmethod
    def parse_position(name: str, value: str) -> Dim3:
        parts = [part.strip() for part in value.strip("()[]").split(",")]
        numbers = [evaluate(part) for part in parts if part]
        if len(numbers) != len(parts) or len(parts) > 3 or not all(0 <= n < 2**31 for n in numbers):
            raise gdb.GdbError(f"--{name} is '{value}'; expected X, X,Y or X,Y,Z, each from 0 up.")
        return Dim3(*[*numbers, 0, 0][:3])

    def complete(self, text: str, word: str) -> int:
        return gdb.COMPLETE_LOCATION


def debugger_has(command: str) -> bool:
    return command in gdb.execute(f"complete {command}", to_string=True).splitlines()


def register(target: Target) -> None:
    """Add the commands, apart from those that the debugger has already."""
    if not debugger_has("lane"):
        SelectLane("lane", target, prefix=True)
        LaneApply("lane apply", target)
    if not debugger_has("info lanes"):
        InfoLanes("info lanes", target, gdb.COMMAND_STATUS)
    if not debugger_has("info dispatches"):
        InfoDispatches("info dispatches", target, gdb.COMMAND_STATUS)
    SelectWave("narrowfp wave", target)
    BreakAtPosition("narrowfp break", target, gdb.COMMAND_BREAKPOINTS)
