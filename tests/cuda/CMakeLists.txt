if(NOT TARGET narrowfp-cuda)
    if(NARROWFP_GPU_TESTS_ONLY)
        message(FATAL_ERROR "The GPU tests need nvcc, on PATH or in CUDACXX")
    endif()
    return()
endif()

# GPU hosts often lack cmocka, so these programs do without it. `agree` is also linked with
# kernels that are built for our CPU runtime.
add_library(cuda_agree STATIC agree.c agree_convert.c agree_compare.c agree_matmul.c twins.c)
target_link_libraries(cuda_agree PUBLIC narrowfp_cuda_host)
set_target_properties(cuda_agree PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
file(GENERATE OUTPUT agree_libraries.txt CONTENT
     "$<TARGET_FILE:cuda_agree>;$<TARGET_FILE:narrowfp_static>;$<TARGET_FILE:narrowfp_base>")
add_executable(agree_on_gpu $<TARGET_OBJECTS:narrowfp_cuda_device>)
target_link_libraries(agree_on_gpu PRIVATE cuda_agree narrowfp_cuda_device)
target_link_options(agree_on_gpu PRIVATE LINKER:--wrap=nfp_compare)

add_executable(every_float every_float.c)
target_include_directories(every_float SYSTEM PRIVATE
                           $<TARGET_PROPERTY:narrowfp_cuda_device,INCLUDE_DIRECTORIES>)
target_link_libraries(every_float PRIVATE narrowfp-cuda narrowfp_base
                                          $<TARGET_PROPERTY:narrowfp_cuda_device,LINK_LIBRARIES>)

set_target_properties(agree_on_gpu every_float PROPERTIES LINKER_LANGUAGE C)

narrowfp_python_test(cuda_agrees test_cuda_agrees.py LABEL gpu)
narrowfp_python_test(cuda_every_float test_cuda_every_float.py LABEL gpu)
narrowfp_python_test(cuda_sanitizer test_cuda_sanitizer.py LABEL gpu)
narrowfp_python_test(cuda_examples test_cuda_examples.py LABEL gpu)
narrowfp_python_test(cuda_python test_cuda_python.py LABEL gpu)
narrowfp_python_test(cuda_without_gpu test_cuda_without_gpu.py LABEL plain)
narrowfp_python_test(cuda_on_cpu test_cuda_on_cpu.py LABEL peers)
