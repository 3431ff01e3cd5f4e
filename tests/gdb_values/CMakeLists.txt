narrowfp_python_test(gdb_launcher test_gdb_launcher.py test_capi_layout.py LABEL plain)
