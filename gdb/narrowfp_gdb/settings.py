"""The `narrowfp` prefix commands, and `set narrowfp dialect`."""

import gdb


class Prefix(gdb.Command):
    """Inspect narrow floats and the lanes of a kernel."""

    def __init__(self, name: str) -> None:
        super().__init__(name, gdb.COMMAND_DATA, gdb.COMPLETE_COMMAND, prefix=True)
        self.name = name

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError(f'Undefined command: "{argument}".  Try "help {self.name}".')
        gdb.execute(f"help {self.name}")


class SetPrefix(Prefix):
    """Change narrowfp's settings."""


class ShowPrefix(Prefix):
    """Show narrowfp's settings."""


class Dialect(gdb.Parameter):
    """default: what the program computes with.
    rocgdb:  ROCgdb's output exactly. It shows the __amd_scale_t v as 2^(v+127) although
             HIP multiplies by 2^v, drops the sign of -0, and refuses scales below 1."""

    set_doc = "Set how the values of HIP's OCP types are shown."
    show_doc = "Show how the values of HIP's OCP types are shown."

    def __init__(self) -> None:
        choices = ["default", "rocgdb"]
        super().__init__("narrowfp dialect", gdb.COMMAND_DATA, gdb.PARAM_ENUM, choices)
        self.value = "default"

    def get_set_string(self) -> str:
        return ""

    def get_show_string(self, svalue: str) -> str:
        return f'The dialect is "{svalue}".'


def imitates_rocgdb() -> bool:
    return gdb.parameter("narrowfp dialect") == "rocgdb"


def register() -> None:
    Prefix("narrowfp")
    SetPrefix("set narrowfp")
    ShowPrefix("show narrowfp")
    Dialect()
