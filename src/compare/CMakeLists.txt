set(loops loops_portable.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND loops loops_avx2.c loops_avx512.c)
    set_source_files_properties(loops_avx2.c PROPERTIES COMPILE_FLAGS -mavx2)
    set_source_files_properties(
        loops_avx512.c PROPERTIES COMPILE_FLAGS
        "-mavx512f -mavx512bw -mavx512dq -mavx512vl -mprefer-vector-width=512")
endif()

narrowfp_core_sources(
    ${loops} piece.c pair.c judge.c pattern.c survey.c conversions.c
    theory.c faults_layout.c faults_rounding.c faults_scaling.c faults_unwritten.c
    trial.c carriers.c inquiry.c
    accumulation.c diagnose.c compare.c bytes.c summary.c
    hints.c report.c report_json.c report_text.c)
# Plain loops here are written for the compiler to vectorise.
target_compile_options(narrowfp_compare_objects PRIVATE $<$<CONFIG:Release>:-O3>)
