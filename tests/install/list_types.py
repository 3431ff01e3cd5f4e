"""For GDB: prints the layout of each public struct, and the value of each public constant."""

import gdb


def describe(name, layout, start=0):
    for field in layout.fields():
        offset = start + field.bitpos // 8
        if field.name is None:
            describe(name, field.type, offset)
        elif field.name != "reserved":  # New members are taken from it.
            print(f"member {name}.{field.name} at {offset}: {field.type}")


for symbol in gdb.lookup_global_symbol("main").symtab.static_block():
    if symbol.addr_class == gdb.SYMBOL_LOC_CONST and symbol.name.startswith("NFP_"):
        print(f"constant {symbol.name} = {int(symbol.value())}")
    elif symbol.addr_class == gdb.SYMBOL_LOC_TYPEDEF and symbol.name.startswith("nfp_"):
        layout = symbol.type.strip_typedefs()
        if layout.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION) and layout.fields():
            print(f"size {symbol.name} = {layout.sizeof}")
            describe(symbol.name, layout)
        elif layout.code in (gdb.TYPE_CODE_FUNC, gdb.TYPE_CODE_PTR):
            print(f"type {symbol.name} = {layout}")
