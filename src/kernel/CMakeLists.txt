set(vector_kernels)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(vector_kernels avx2.c avx512.c)
    set(avx2 -mavx2 -mfma -mf16c -mbmi2)
    set_source_files_properties(avx2.c PROPERTIES COMPILE_OPTIONS "${avx2}")
    set_source_files_properties(
        avx512.c PROPERTIES COMPILE_OPTIONS "${avx2};-mavx512f;-mavx512bw;-mavx512dq;-mavx512vl")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    set(vector_kernels neon.c)
endif()

narrowfp_core_sources(dispatch.c portable.c ${vector_kernels})
