add_executable(c_kernel_softmax softmax.c)
target_link_libraries(c_kernel_softmax PRIVATE narrowfp-simt m)
