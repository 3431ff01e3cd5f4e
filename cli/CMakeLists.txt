if(NOT TARGET narrowfp-io)
    narrowfp_leave_out("the narrowfp program" libjansson-dev)
    return()
endif()

add_executable(
    narrowfp_program
    main.c arguments.c values.c output.c codes.c
    formats.c producers.c encode.c decode.c fma.c
    inputs.c inspect.c show.c convert.c compare.c verdicts.c identify.c
    matmul.c units.c
)
set_target_properties(narrowfp_program PROPERTIES OUTPUT_NAME narrowfp)
target_link_libraries(narrowfp_program PRIVATE narrowfp-io PkgConfig::jansson Threads::Threads m)

pkg_check_modules(libpng QUIET IMPORTED_TARGET libpng)
if(libpng_FOUND)
    target_sources(narrowfp_program PRIVATE plot.c font.c)
    target_link_libraries(narrowfp_program PRIVATE PkgConfig::libpng)
else()
    narrowfp_leave_out("narrowfp compare --plot" libpng-dev)
    target_sources(narrowfp_program PRIVATE plot_absent.c)
endif()
