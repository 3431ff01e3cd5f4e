"""The lanes of a kernel: convenience variables and commands."""


def register() -> None:
    """Add the lane variables and commands to GDB."""
