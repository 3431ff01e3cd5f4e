# The machine's limits, so this alone is built for this machine.
add_library(memory_limits MODULE memory_limits.c)
target_compile_options(memory_limits PRIVATE -march=native)
target_link_libraries(memory_limits PRIVATE narrowfp_internal)
set_target_properties(memory_limits PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
