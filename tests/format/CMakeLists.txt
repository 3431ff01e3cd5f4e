add_library(test_oracle STATIC oracle.c)
target_link_libraries(test_oracle PUBLIC narrowfp test_support PkgConfig::mpfr)

narrowfp_c_test(format_rounding rounding.c LIBRARIES test_oracle)
narrowfp_c_test(format_arithmetic arithmetic.c LIBRARIES test_oracle)
narrowfp_c_test(format_scalars scalars.c LIBRARIES test_oracle)
narrowfp_python_test(format_gfloat test_format_gfloat.py LABEL plain)

add_test(NAME format_arithmetic_all COMMAND test_format_arithmetic all)
narrowfp_test_properties(format_arithmetic_all exhaustive)

narrowfp_c_test(format_h100_fma h100_fma.c LIBRARIES narrowfp-io)
narrowfp_c_test(format_h100 h100.c LIBRARIES narrowfp)
foreach(isa portable neon avx2 avx512)
    add_test(NAME format_h100_all_${isa}
             COMMAND ${CMAKE_COMMAND} -E env NARROWFP_ISA=${isa} $<TARGET_FILE:test_format_h100> all)
    narrowfp_test_properties(format_h100_all_${isa} exhaustive)
    set_tests_properties(format_h100_all_${isa} PROPERTIES SKIP_REGULAR_EXPRESSION "processor lacks")
endforeach()
