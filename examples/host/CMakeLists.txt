add_executable(tanh_host tanh_host.c tanh_kernel.c)
target_link_libraries(tanh_host PRIVATE narrowfp-testkit narrowfp-simt m
                      $<TARGET_NAME_IF_EXISTS:narrowfp-xrt>)
target_compile_definitions(tanh_host PRIVATE HAVE_XRT=$<TARGET_EXISTS:narrowfp-xrt>)

# cxxopts is slow to compile, so a plain build leaves this one out.
if(NARROWFP_TESTS AND TARGET narrowfp-xrt)
    add_executable(mlir_aie_host mlir_aie_host.cpp tanh_kernel.c)
    target_link_libraries(mlir_aie_host PRIVATE narrowfp-test-utils narrowfp-simt XRT::coreutil)
    target_compile_options(mlir_aie_host PRIVATE -O0 -DCXXOPTS_NO_REGEX)
endif()
