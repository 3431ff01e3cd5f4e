if(NOT CMAKE_CXX_COMPILER)
    return()
endif()

# Unoptimised, as a program that is being debugged; the run with Clang optimises it.
add_executable(hip_narrow_driver hip_driver.cpp)
target_compile_options(hip_narrow_driver PRIVATE -O0 -Wno-psabi)
target_link_libraries(hip_narrow_driver PRIVATE narrowfp-hip)

set(files test_hip_narrow_values.py test_hip_narrow_usage.py)
narrowfp_python_test(hip_narrow ${files})
narrowfp_python_test(hip_narrow_clang ${files} test_hip_narrow_cuda.py LABEL peers)
set_property(TEST hip_narrow_clang APPEND PROPERTY ENVIRONMENT NARROWFP_CXX=clang++-16)
