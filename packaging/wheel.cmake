# What a wheel adds to the `runtime` component, which it holds inside the package.

add_custom_target(narrowfp_runtime DEPENDS ${programs} ${libraries})
install(FILES ../python/_narrowfp_programs.py DESTINATION ${SKBUILD_PLATLIB_DIR}
        COMPONENT runtime)

# A wheel has no links, and would hold each library three times. Keep it under its soname, and let
# a linker script stand for the name that -l looks for.
foreach(library IN LISTS libraries)
    install(CODE "
        set(stem \"\${CMAKE_INSTALL_PREFIX}/lib/lib${library}.so\")
        file(REMOVE \"\${stem}\")
        file(RENAME \"\${stem}.${PROJECT_VERSION}\" \"\${stem}.0\")
        file(WRITE \"\${stem}\" \"INPUT(lib${library}.so.0)\\n\")" COMPONENT runtime)
endforeach()
