"""The ctypes declarations agree with the C headers, as the compiler lays them out."""

import ctypes
import runpy
import subprocess

STRUCTS = {
    "Error": "nfp_error",
    "FormatInfo": "nfp_format_info",
    "Options": "nfp_options",
    "Tensor": "nfp_tensor",
    "TensorSize": "nfp_tensor_size",
    "Element": "nfp_element",
    "MatmulOptions": "nfp_matmul_options",
    "PrintOptions": "nfp_print_options",
    "Factors": "nfp_factors",
    "CompareOptions": "nfp_compare_options",
    "OpenOptions": "nfp_open_options",
    "ConversionOptions": "nfp_conversion_options",
    "Entry": "nfp_entry",
    "EntryPair": "nfp_entry_pair",
    "Operand": "nfp_operand",
}
HEADERS = ("compare_files", "matmul", "print", "scalar")
ENUM_PREFIXES = {
    "Report": "REPORT",
    "Status": "ERR",
    "Kind": "KIND",
    "Order": "ORDER",
    "Class": "CLASS",
    "Choice": "CHOICE",
}


def claims(capi):
    for name, c_name in STRUCTS.items():
        yield f"sizeof({c_name}) == {ctypes.sizeof(capi[name])}"
        for member, _ in capi[name]._fields_:
            field = getattr(capi[name], member)
            yield f"offsetof({c_name}, {member}) == {field.offset}"
            yield f"sizeof((({c_name} *)0)->{member}) == {field.size}"
    for name, prefix in ENUM_PREFIXES.items():
        for item in capi[name]:
            yield f"NFP_{prefix}_{item.name} == {item.value}".replace("ERR_OK", "OK")
    for name in ("MAX_RANK", "EXACT_TEXT_SIZE"):
        yield f"NFP_{name} == {capi[name]}"
    for name in (*capi["CORE"], *capi["FILES"]):
        yield f"sizeof &nfp_{name}"


def test_sizes_offsets_and_constants(root):
    capi = runpy.run_path(root / "python/narrowfp/_capi.py")
    source = "".join(f"#include <narrowfp/{name}.h>\n" for name in HEADERS)
    source += "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims(capi))
    command = ["cc", "-fsyntax-only", f"-I{root}/include", "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)
