"""The debugger extension: narrow floats as numbers, and a kernel's lanes.

It reads memory and never calls into the debugged program, so it works on core files too.
"""

import functools

from . import commands, lanes, printers, scaled_float, settings


@functools.cache
def register() -> None:
    """Add the commands, printers and variables to GDB. Later calls do nothing."""
    settings.register()
    printers.register()
    scaled_float.register()
    commands.register()
    lanes.register()
