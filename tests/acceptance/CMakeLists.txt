narrowfp_python_test(rocgdb_acceptance test_rocgdb_acceptance.py LABEL plain)
narrowfp_python_test(demo test_demo.py LABEL plain)

# Again with the other compiler's debug information, and the newest GDB.
narrowfp_python_test(rocgdb_acceptance_newest test_rocgdb_acceptance.py LABEL peers)
set_property(
    TEST rocgdb_acceptance_newest APPEND
    PROPERTY ENVIRONMENT NARROWFP_CXX=clang++-16 NARROWFP_TEST_GDB=$ENV{CONDA_ENVS}/gdb/bin/gdb)
set_tests_properties(rocgdb_acceptance rocgdb_acceptance_newest PROPERTIES RESOURCE_LOCK testsuite)
