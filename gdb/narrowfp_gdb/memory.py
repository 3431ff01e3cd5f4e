"""The bytes of GDB's values, wherever they live: memory, a register or the value history."""

import gdb

from . import gpu

MOST_BYTES = 1 << 30
NUMBERS = (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_FLT, gdb.TYPE_CODE_ENUM)


class OnGpuError(gdb.GdbError):
    """GDB has read a value from the host's process, but it is in a GPU's memory."""


def code_of(type_: gdb.Type) -> int:
    return type_.strip_typedefs().code


def without_reference(value: gdb.Value) -> gdb.Value:
    if code_of(value.type) in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
        return value.referenced_value()
    return value


def target_of(type_: gdb.Type) -> gdb.Type:
    """Return what an array holds or a pointer points at, with its typedef's name kept."""
    return type_.strip_typedefs().target()


def length_of(array: gdb.Type) -> int:
    first, last = array.strip_typedefs().range()
    return last - first + 1


def holds_pointer(type_: gdb.Type) -> bool:
    if code_of(type_) == gdb.TYPE_CODE_STRUCT:
        stored = (field for field in type_.strip_typedefs().fields() if hasattr(field, "bitpos"))
        return any(field.type is not None and holds_pointer(field.type) for field in stored)
    return code_of(type_) == gdb.TYPE_CODE_PTR


def bytes_at(pointer: gdb.Value, size: int) -> bytes:
    address = int(pointer)
    if size > MOST_BYTES:
        raise gdb.GdbError(f"{size} bytes are past the limit of 1 GiB; look at fewer rows")
    try:
        return (gpu.read(pointer, size) or host_bytes_at(address, size)) if size else b""
    except gdb.MemoryError as error:
        raise gdb.GdbError(f"cannot read {size} bytes at {address:#x}: {error}") from None


def host_bytes_at(address: int, size: int) -> bytes:
    if gpu.is_hidden_from_host(address):
        remedy = "nothing is allocated there" if gpu.cuda else "use --debugger cuda-gdb"
        raise gdb.MemoryError(f"that is a GPU's address; {remedy}")
    return bytes(gdb.selected_inferior().read_memory(address, size))


def bytes_of(value: gdb.Value) -> bytes:
    """Return a small value's own bytes. Raises gdb.error if optimised out or unreadable."""
    value.fetch_lazy()
    found = held_bytes(value)
    at = None if any(found) else value.address
    if at is not None and not gpu.space_of(at) and gpu.is_hidden_from_host(int(at)):
        raise OnGpuError("in a GPU's memory")
    return found


def held_bytes(value: gdb.Value) -> bytes:
    if code_of(value.type) == gdb.TYPE_CODE_ARRAY:  # A cast would turn it into a pointer.
        return b"".join(held_bytes(value[index]) for index in range(length_of(value.type)))
    # GDB 13 has no Value.bytes, but a cast to an array of the same size keeps them.
    size = value.type.strip_typedefs().sizeof
    byte = gdb.selected_inferior().architecture().integer_type(8, False)
    array = value.cast(byte.array(size - 1))
    return bytes(int(array[index]) for index in range(size))
