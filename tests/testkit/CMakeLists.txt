narrowfp_c_test(testkit_numbers test_numbers.c LIBRARIES narrowfp-testkit PkgConfig::mpfr)
narrowfp_c_test(testkit_random test_random.c LIBRARIES narrowfp-testkit)
narrowfp_c_test(testkit_files test_files.c LIBRARIES narrowfp-testkit)
narrowfp_c_test(testkit_flags test_flags.c LIBRARIES narrowfp-testkit)

narrowfp_c_test(testkit_cpp test_test_utils.cpp LIBRARIES narrowfp-test-utils)
target_compile_options(test_testkit_cpp PRIVATE -O0) # cxxopts takes three times as long at -O2

narrowfp_python_test(testkit_hosts test_hosts.py)
