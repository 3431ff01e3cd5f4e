# Linked privately into each of our libraries; none of it is exported.
add_library(narrowfp_base STATIC cpu.c error.c parallel.c)
target_link_libraries(narrowfp_base PUBLIC narrowfp_internal Threads::Threads m)
target_sources(narrowfp_static PRIVATE $<TARGET_OBJECTS:narrowfp_base>)

narrowfp_core_sources(version.c)
