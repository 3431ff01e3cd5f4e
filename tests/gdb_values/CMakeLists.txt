narrowfp_python_test(gdb_launcher test_gdb_launcher.py test_capi_layout.py LABEL plain)
narrowfp_python_test(gdb_values test_gdb_printers.py LABEL plain)
