# Not in include/, where they would stand in for those of a real ROCm.
narrowfp_stage(include/hip share/narrowfp/include/hip)

# HIP's host API. Linking it also gives the HIP headers, to code that launches nothing.
narrowfp_library(
    narrowfp-hip runtime/context.c runtime/copy.c runtime/device.c runtime/errors.c
    runtime/handles.c runtime/launch.c runtime/memory.c runtime/mfma.c runtime/place.c
    runtime/resource.c runtime/special.c runtime/stream.c runtime/texture.c)
target_include_directories(narrowfp-hip PUBLIC include)
target_link_libraries(narrowfp-hip PUBLIC narrowfp narrowfp-simt)
# The sanitizer must see kernels' accesses alone.
target_compile_options(narrowfp-hip PRIVATE -fno-sanitize=thread)

add_executable(
    narrowfp-hipcc hipcc/arguments.c hipcc/launches.c hipcc/list.c hipcc/main.c hipcc/process.c
    hipcc/qualifiers.c hipcc/rewrite.c hipcc/syntax.c hipcc/tokens.c hipcc/vectors.c
    hipcc/waves.c)
target_link_libraries(narrowfp-hipcc PRIVATE narrowfp_internal)
target_compile_definitions(narrowfp-hipcc PRIVATE NFP_LIBRARY_SANITIZERS="${NARROWFP_SANITIZE}")
add_dependencies(narrowfp-hipcc narrowfp-hip)
