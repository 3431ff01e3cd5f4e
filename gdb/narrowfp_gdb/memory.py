"""The bytes of GDB's values, wherever they live: memory, a register or the value history."""

import gdb

MOST_BYTES = 1 << 30
ARRAY_AND_POINTER = (gdb.TYPE_CODE_ARRAY, gdb.TYPE_CODE_PTR)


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


def bytes_at(address: int, size: int) -> bytes:
    if size > MOST_BYTES:
        raise gdb.GdbError(f"{size} bytes are past the limit of 1 GiB; look at fewer rows")
    try:
        return bytes(gdb.selected_inferior().read_memory(address, size)) if size else b""
    except gdb.MemoryError as error:
        raise gdb.GdbError(f"cannot read {size} bytes at {address:#x}: {error}") from None


def bytes_of(value: gdb.Value) -> bytes:
    """Return a small value's own bytes. Raises gdb.error if optimised out or unreadable."""
    if code_of(value.type) == gdb.TYPE_CODE_ARRAY:  # A cast would turn it into a pointer.
        return b"".join(bytes_of(value[index]) for index in range(length_of(value.type)))
    # GDB 13 has no Value.bytes, but a cast to an array of the same size keeps them.
    size = value.type.strip_typedefs().sizeof
    byte = gdb.selected_inferior().architecture().integer_type(8, False)
    value.fetch_lazy()
    array = value.cast(byte.array(size - 1))
    return bytes(int(array[index]) for index in range(size))
