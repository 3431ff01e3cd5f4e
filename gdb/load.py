"""Loads narrowfp's extension. `narrowfp-gdb` sources this file, and so may a .gdbinit."""

import sys
from pathlib import Path

if "narrowfp_gdb" not in sys.modules:
    sys.path.insert(0, str(Path(__file__).absolute().parent))

import narrowfp_gdb

narrowfp_gdb.register()
