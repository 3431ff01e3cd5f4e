"""The debugger extension: narrow floats as numbers, and a kernel's lanes.

It reads memory and never calls into the debugged program, so it works on core files too.
"""

import functools

from . import lanes, settings


@functools.cache
def register() -> None:
    """Add the commands, printers and variables to GDB. Later calls do nothing."""
    settings.register()
    lanes.register()
