"""An NVIDIA GPU's kinds of memory, and cuda-gdb's focus on one of its lanes."""

import re
from collections.abc import Callable
from typing import Any

import gdb

#: cuda-gdb's own module, or None under any other debugger.
cuda: Any = getattr(gdb, "cuda", None)

ADDRESS_SPACE = re.compile(r"@(\w+)")
WINDOW_BYTES = 1 << 24  # Local and shared memory each have this many of a lane's addresses.
CHUNK_BYTES = 1 << 16  # GDB's usual max-value-size, and no more than a page of the GPU's.
RESERVED_RANGE = re.compile(r"^\s*(0x\w+)\s+(0x\w+)\s.*\s---p", re.MULTILINE)


def focus() -> Any:
    """Return the hardware's coordinates of the lane in focus, or None for a host thread."""
    return cuda.get_focus_physical() if cuda else None


def space_of(pointer: gdb.Value) -> str | None:
    """Return the address space that it points into, which only the text of its type gives."""
    named = ADDRESS_SPACE.search(str(pointer.type.strip_typedefs().target()))
    return named[1] if named else None


def focused_warp() -> Any:
    at = focus()
    return cuda.warp(at.device_id, at.sm_id, at.warp_id)


def reaches(reader: Callable[[int, int], bytes], address: int) -> bool:
    try:
        reader(address, 1)
    except RuntimeError:
        return False
    return True


def holds(space: str, start: int, size: int) -> bool:
    """Return whether the GPU has `start`, and raise if it lacks some of what follows.

    Left to itself, cuda-gdb makes up zeros or worse for a read that runs past the end.
    """
    if space in ("constant", "parameter"):
        return True
    if space not in ("local", "shared"):
        if reaches(cuda.read_global_memory, start):
            last = start + size - 1
            for address in (*range(start, last, CHUNK_BYTES), last):
                if not reaches(cuda.read_global_memory, address):
                    raise gdb.MemoryError(f"the GPU has nothing at {address:#x}")
            return True
        if space != "generic":
            return False
        if not reaches(focused_warp().lanes()[focus().lane_id].read_generic_memory, start):
            return False
        # Shared memory lies at the bottom of its window, and a stack at the top of its own.
        space = "shared" if start % WINDOW_BYTES < WINDOW_BYTES // 2 else "local"
    end = WINDOW_BYTES if space == "local" else focused_warp().shared_memory_size
    if start % WINDOW_BYTES + size > end:
        raise gdb.MemoryError(f"they run past the end of {space} memory")
    return True


def read_chunk(space: str, address: int, size: int) -> bytes:
    # The readers of gdb.cuda do not follow managed memory to the host, but a typed read does.
    array = gdb.parse_and_eval(f"*(@{space} unsigned char *){address}@{size}")
    return array.string("latin-1", length=size).encode("latin-1")


def read(pointer: gdb.Value, size: int) -> bytes | None:
    """Return the bytes that `pointer` points at in a GPU, or None if the host may have them."""
    if not cuda or not cuda.devices():
        return None
    space = (space_of(pointer) or "generic") if focus() else "global"
    start = int(pointer)
    if space in ("local", "shared"):
        start %= 1 << 32  # cuda-gdb 13.1 marks the space in the top bits.
    if not holds(space, start, size):
        return None
    offsets = range(0, size, CHUNK_BYTES)
    return b"".join(read_chunk(space, start + at, min(CHUNK_BYTES, size - at)) for at in offsets)


def is_hidden_from_host(address: int) -> bool:
    """CUDA reserves a GPU's addresses in the host's process, where GDB reads them as zeros."""
    if not any("/libcuda.so" in (objfile.filename or "") for objfile in gdb.objfiles()):
        return False
    try:
        mappings = gdb.execute("info proc mappings", to_string=True)
    except gdb.error:  # There is no process.
        return False
    ranges = RESERVED_RANGE.findall(mappings)
    return any(int(start, 16) <= address < int(end, 16) for start, end in ranges)
