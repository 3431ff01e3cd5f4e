narrowfp_library(narrowfp-simt barrier.c context.c crash.c debug.c fiber.c helpers.c launch.c
                 memory.c reconverge.c report.c schedule.c source.c thread_idx_info.c wave.c)
target_link_libraries(narrowfp-simt PRIVATE ${CMAKE_DL_LIBS})
# Lanes are told apart by their chains of calls. ThreadSanitizer must see kernels' accesses alone.
# Pairs of counters are slower in vector registers.
target_compile_options(narrowfp-simt PRIVATE -fno-omit-frame-pointer -fno-sanitize=thread
                                             -fno-tree-slp-vectorize -ftls-model=initial-exec)
# Binding a symbol late would happen on a lane's stack, under a debugger that is stepping.
target_link_options(narrowfp-simt PRIVATE LINKER:-z,now,-Bsymbolic-functions)
# Sleeping helpers outlive a dlclose.
target_link_options(narrowfp-simt PRIVATE LINKER:-z,nodelete)
# This file's debug information is written by hand.
set_source_files_properties(thread_idx_info.c PROPERTIES COMPILE_OPTIONS "-g0;-fno-lto")
set_source_files_properties(context.c PROPERTIES COMPILE_OPTIONS -fno-lto)
