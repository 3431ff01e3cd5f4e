"""Reading a DLPack capsule. NumPy's own reader refuses bf16 and narrower types."""

import ctypes
from ctypes import POINTER, Structure, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p

#: Device types whose memory the processor can read: its own, and CUDA's and ROCm's pinned memory.
HOST_DEVICES = (1, 3, 11)

#: By DLDataTypeCode.
TYPE_NAMES = {
    0: "int{bits}",
    1: "uint{bits}",
    2: "float{bits}",
    4: "bfloat{bits}",
    5: "complex{bits}",
    6: "bool",
    7: "e3m4",
    8: "e4m3ieee",
    9: "e4m3b11fnuz",
    10: "e4m3",
    11: "e4m3fnuz",
    12: "e5m2",
    13: "e5m2fnuz",
    14: "e8m0",
    17: "e2m1",
}


class DLTensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


_capsule_pointer = ctypes.PYFUNCTYPE(POINTER(DLTensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Export:
    """Another library's array. Its memory is held until the capsule, never consumed, is dropped."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule
        tensor = _capsule_pointer(self._capsule, b"dltensor").contents
        self.device: int = tensor.device_id
        self.packed = (tensor.bits, tensor.lanes) == (4, 2)
        whole_bytes = tensor.lanes == 1 and tensor.bits % 8 == 0
        if tensor.code not in TYPE_NAMES or not (whole_bytes or self.packed):
            raise TypeError(
                f"cannot read DLPack type {tensor.code} of {tensor.lanes} x {tensor.bits} bits"
            )
        self.type_name = TYPE_NAMES[tensor.code].format(bits=tensor.bits)
        self.address: int = (tensor.data or 0) + tensor.byte_offset
        self.item_size: int = tensor.bits * tensor.lanes // 8
        self.shape = tuple(tensor.shape[: tensor.ndim])
        self.strides = None
        if tensor.strides:
            self.strides = tuple(step * self.item_size for step in tensor.strides[: tensor.ndim])
