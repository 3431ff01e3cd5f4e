"""Usage: empty_xclbin.py OUTPUT KERNEL...

Write an xclbin that describes kernels with the example hosts' arguments and holds no code, which is
all that XRT's no-hardware shim needs. The layout is that of XRT's xclbin.h.
"""

import struct
import sys
import uuid
from pathlib import Path
from xml.sax.saxutils import quoteattr

#: Each argument's name, and whether it is a buffer.
ARGUMENTS = {
    "opcode": False,
    "instructions": True,
    "count": False,
    "input": True,
    "output": True,
    "trace": True,
}
METADATA, MEMORIES, CONNECTIONS, IP_LAYOUT = 2, 6, 7, 8
HEADER_SIZE, SECTION_ENTRY_SIZE = 456, 40


def describe(kernel: str) -> str:
    arguments = "".join(
        f'<arg name="{name}" addressQualifier="{int(is_buffer)}" id="{index}" port="bus" '
        f'size="{8 if is_buffer else 4}" offset="{16 + 8 * index}" hostOffset="0" '
        f'hostSize="{8 if is_buffer else 4}" type="{"char*" if is_buffer else "uint"}"/>'
        for index, (name, is_buffer) in enumerate(ARGUMENTS.items())
    )
    port = '<port name="bus" mode="slave" range="0x1000" dataWidth="32"/>'
    return f'<kernel name={quoteattr(kernel)}>{port}{arguments}<instance name="one"/></kernel>'


def sections(kernels: list[str]) -> dict[int, bytes]:
    core = f"<core>{''.join(map(describe, kernels))}</core>"
    units = [
        struct.pack("<IIQ64s", 1, 0, 0x10000 * (index + 1), f"{name}:one".encode())
        for index, name in enumerate(kernels)
    ]
    connections = [
        struct.pack("<3i", argument, unit, 0)
        for unit in range(len(kernels))
        for argument, is_buffer in enumerate(ARGUMENTS.values())
        if is_buffer
    ]
    return {
        METADATA: f"<project><platform><device>{core}</device></platform></project>".encode(),
        IP_LAYOUT: struct.pack("<i4x", len(units)) + b"".join(units),
        MEMORIES: struct.pack("<i4xBB6xQQ16s", 1, 2, 1, 1 << 20, 0, b"HOST"),
        CONNECTIONS: struct.pack("<i", len(connections)) + b"".join(connections),
    }


def xclbin(kernels: list[str]) -> bytes:
    parts = sections(kernels)
    start = HEADER_SIZE + SECTION_ENTRY_SIZE * len(parts)
    table = body = b""
    for kind, content in parts.items():
        body += bytes(-len(body) % 8)
        table += struct.pack("<I20xQQ", kind, start + len(body), len(content))
        body += content
    identity = uuid.uuid5(uuid.NAMESPACE_OID, " ".join(kernels)).bytes
    header = struct.pack("<8si28s256xQ", b"xclbin2", -1, b"\xff" * 28, 1)
    header += struct.pack(
        "<Q18xBB20x64s16s16xI4x", start + len(body), 2, 1, b"", identity, len(parts)
    )
    return header + table + body


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    Path(sys.argv[1]).write_bytes(xclbin(sys.argv[2:]))
