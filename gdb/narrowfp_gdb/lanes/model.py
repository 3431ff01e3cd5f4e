"""What the lane commands know of a kernel, whichever runtime or GPU it runs on."""

import enum
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple, Protocol


class Dim3(NamedTuple):
    x: int
    y: int
    z: int

    def __str__(self) -> str:
        return f"{self.x},{self.y},{self.z}"

    @property
    def volume(self) -> int:
        return self.x * self.y * self.z

    def position_of(self, index: int) -> "Dim3":
        """Return the position with this flat index in a block of this size, x fastest."""
        return Dim3(index % self.x, index // self.x % self.y, index // self.x // self.y)

    def index_of(self, position: "Dim3") -> int:
        return (position.z * self.y + position.y) * self.x + position.x


class State(enum.Enum):
    """A lane's letter in `info lanes`, and what is shown there in place of a frame."""

    ACTIVE = "A", ""
    NOT_STARTED = "I", "(not started)"
    FINISHED = "I", "(finished)"
    UNUSED = "U", "(unused)"

    def __init__(self, letter: str, remark: str) -> None:
        self.letter = letter
        self.remark = remark


@dataclass(frozen=True)
class Dispatch:
    """One launch of a kernel. The grid counts workgroups."""

    number: int
    kernel: str
    grid: Dim3
    group: Dim3
    wave_size: int
    shared_bytes: int
    private_bytes: int
    code_address: int
    arguments_address: int
    vendor: str = "AMDGPU"

    @property
    def wave_count(self) -> int:
        return -(-self.group.volume // self.wave_size)


@dataclass(frozen=True)
class Lane:
    """A lane of the workgroup at position `group`. `number` counts within its wave."""

    dispatch: Dispatch
    group: Dim3
    wave: int
    number: int

    @property
    def index(self) -> int:
        """Its flat index in the workgroup."""
        return self.wave * self.dispatch.wave_size + self.number

    @property
    def thread(self) -> Dim3:
        return self.dispatch.group.position_of(self.index)

    @property
    def is_used(self) -> bool:
        return self.index < self.dispatch.group.volume

    @property
    def used_in_wave(self) -> int:
        size = self.dispatch.wave_size
        return min(size, self.dispatch.group.volume - self.wave * size)


class Target(Protocol):
    """Where kernels run. The commands reach it through these methods alone."""

    def dispatches(self) -> list[Dispatch]: ...

    def selected(self) -> Lane | None:
        """Return the selected lane, or None if the selected thread is not in a kernel."""

    def state(self, lane: Lane) -> State: ...

    def select(self, lane: Lane) -> None:
        """Select a lane of the current workgroup, and its innermost frame of the user's code."""

    def keeping_selection(self) -> AbstractContextManager[None]:
        """Restore the selected lane and frame afterwards."""

    def break_at(
        self, location: str, group: Dim3 | None, thread: Dim3 | None, condition: str
    ) -> None:
        """Set a breakpoint for these positions; None stands for any. `condition` may be empty."""
