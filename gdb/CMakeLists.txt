# GDB aborts when it loads a library that was built with a sanitizer.
if(NARROWFP_SANITIZE)
    message(STATUS "narrowfp: leaving out the debugger; use that of a build without sanitizers")
    return()
endif()

add_executable(narrowfp-gdb launcher.c)
add_dependencies(narrowfp-gdb narrowfp)

narrowfp_stage(load.py share/narrowfp/gdb/load.py)
narrowfp_stage(narrowfp_gdb share/narrowfp/gdb/narrowfp_gdb)
