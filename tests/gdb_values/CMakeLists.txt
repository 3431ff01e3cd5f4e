set(files test_gdb_launcher.py test_gdb_printers.py test_gdb_commands.py)
narrowfp_python_test(gdb_values ${files} test_capi_layout.py LABEL plain)

# Again with the other compiler's debug information, and the newest GDB.
narrowfp_python_test(gdb_values_newest ${files} LABEL peers)
set_property(TEST gdb_values_newest APPEND PROPERTY ENVIRONMENT NARROWFP_CXX=clang++-16
                                                    NARROWFP_TEST_GDB=$ENV{CONDA_ENVS}/gdb/bin/gdb)
narrowfp_python_test(gdb_vendor_types test_gdb_vendor_types.py LABEL peers)
