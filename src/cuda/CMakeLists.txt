if(NOT NARROWFP_CUDA OR NARROWFP_SANITIZE)
    return()
endif()
include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
    narrowfp_leave_out("libnarrowfp-cuda, the GPU back end" "the CUDA toolkit")
    return()
endif()

# Hopper's machine code, and PTX for later GPUs.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "The GPUs to compile for")
endif()
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12)
    narrowfp_leave_out("libnarrowfp-cuda, the GPU back end" "CUDA 12 or later")
    return()
endif()
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)

# nvcc has flags of its own, and like the C compiler must not fuse a product with a sum.
get_directory_property(host_options COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
set(nvcc_options -fmad=false $<$<BOOL:${NARROWFP_WERROR}>:--Werror=all-warnings>)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${host_options}>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_options}>")

# What needs no CUDA header. The tests also link it with a stand-in for the GPU.
add_library(narrowfp_cuda_host OBJECT entry.c convert.c compare.c matmul.c)
target_link_libraries(narrowfp_cuda_host PUBLIC narrowfp_static)

add_library(
    narrowfp_cuda_device OBJECT device.c kernels/by_element.cu kernels/encode.cu kernels/decode.cu
    kernels/judge.cu kernels/product.cu kernels/tiles.cu)
target_include_directories(narrowfp_cuda_device SYSTEM PRIVATE
                           ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
find_library(NARROWFP_CUDART cudart_static HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES} REQUIRED)
target_link_libraries(narrowfp_cuda_device PUBLIC narrowfp_internal ${NARROWFP_CUDART} stdc++ rt
                                                  ${CMAKE_DL_LIBS})

# It has private copies of the core, whose insides it uses, and of CUDA's runtime, which looks for
# the driver when it is first called.
narrowfp_library(narrowfp-cuda)
target_link_libraries(narrowfp-cuda PRIVATE narrowfp_cuda_host narrowfp_cuda_device PUBLIC narrowfp)
target_link_options(narrowfp-cuda PRIVATE LINKER:--exclude-libs,ALL)
