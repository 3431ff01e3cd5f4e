narrowfp_core_sources(units.c operand.c job.c steps.c exact.c matmul.c bound.c)

# Compiles the kernels with one instruction set's flags. They change the rounding mode.
function(add_matmul_kernels isa)
    set(objects narrowfp_matmul_${isa}_objects)
    add_library(${objects} OBJECT kernel/lanes32.c kernel/lanes64.c)
    target_link_libraries(${objects} PRIVATE narrowfp_internal)
    target_compile_options(${objects} PRIVATE -frounding-math ${ARGN})
    target_sources(narrowfp PRIVATE $<TARGET_OBJECTS:${objects}>)
    target_sources(narrowfp_static PRIVATE $<TARGET_OBJECTS:${objects}>)
endfunction()

add_matmul_kernels(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    add_matmul_kernels(avx2 -mavx2 -mfma)
    add_matmul_kernels(avx512 -mavx2 -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl)
endif()
