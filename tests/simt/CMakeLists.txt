# A size such as {4} is short for {4, 1, 1}.
add_compile_options(-Wno-missing-field-initializers)

narrowfp_c_test(simt_launch launch_test.c LIBRARIES narrowfp-simt Threads::Threads)
narrowfp_c_test(simt_mistakes mistakes_test.c LIBRARIES narrowfp-simt)
# Its crashes are planted, and their source lines must be found.
target_compile_options(test_simt_mistakes PRIVATE -g -fno-sanitize=undefined)

# Divergent lanes are told apart in one way with optimisation, and in another without.
foreach(level 0 2)
    narrowfp_c_test(simt_waves_O${level} waves_test.c LIBRARIES narrowfp-simt)
    target_compile_options(test_simt_waves_O${level} PRIVATE -O${level})
endforeach()

narrowfp_python_test(simt_programs test_simt_programs.py LABEL plain)
narrowfp_python_test(simt_other_targets test_simt_other_targets.py LABEL peers)
