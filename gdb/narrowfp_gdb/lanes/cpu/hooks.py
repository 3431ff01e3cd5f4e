"""Running Python around GDB's own commands, for which it has no events."""

from collections.abc import Callable, Iterable

import gdb

COMMAND = "maintenance narrowfp-hook"


class Hooks(gdb.Command):
    """Used by narrowfp to keep stepping and frame commands on the selected lane."""

    def __init__(self) -> None:
        super().__init__(COMMAND, gdb.COMMAND_MAINTENANCE)
        self.actions: dict[str, Callable[[], None]] = {}

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.actions[argument]()

    def command_for(self, action: Callable[[], None]) -> str:
        self.actions[action.__name__] = action
        return f"{COMMAND} {action.__name__}"

    def add(self, kind: str, commands: Iterable[str], action: Callable[[], None]) -> None:
        """Define `KIND-COMMAND`, where KIND is hook or hookpost. The user's own hooks stay."""
        for name in (f"{kind}-{command}" for command in commands):
            if name not in gdb.execute(f"complete {name}", to_string=True).split():
                gdb.execute(f"define {name}\n{self.command_for(action)}\nend")
