narrowfp_c_test(testkit_numbers test_numbers.c LIBRARIES narrowfp-testkit PkgConfig::mpfr)
narrowfp_c_test(testkit_random test_random.c LIBRARIES narrowfp-testkit)
narrowfp_c_test(testkit_files test_files.c LIBRARIES narrowfp-testkit)
narrowfp_c_test(testkit_flags test_flags.c LIBRARIES narrowfp-testkit)

narrowfp_c_test(testkit_cpp test_test_utils.cpp LIBRARIES narrowfp-test-utils)
# cxxopts takes three times as long to compile at -O2, and twice as long with its regex.
target_compile_options(test_testkit_cpp PRIVATE -O0 -DCXXOPTS_NO_REGEX)

narrowfp_python_test(testkit_hosts test_hosts.py)
