narrowfp_stage(include/hip include/hip)

if(NOT TARGET narrowfp-simt)
    return()
endif()

# HIP's host API. Linking it also gives the HIP headers, to code that launches nothing.
narrowfp_library(narrowfp-hip runtime/copy.c runtime/device.c runtime/errors.c runtime/handles.c
                 runtime/launch.c runtime/memory.c runtime/special.c runtime/stream.c)
target_include_directories(narrowfp-hip PUBLIC include)
target_link_libraries(narrowfp-hip PUBLIC narrowfp narrowfp-simt)

add_executable(narrowfp-hipcc hipcc/arguments.c hipcc/list.c hipcc/main.c hipcc/process.c
                              hipcc/rewrite.c hipcc/tokens.c)
target_link_libraries(narrowfp-hipcc PRIVATE narrowfp_internal)
target_compile_definitions(narrowfp-hipcc PRIVATE NFP_LIBRARY_SANITIZERS="${NARROWFP_SANITIZE}")
add_dependencies(narrowfp-hipcc narrowfp-hip)
