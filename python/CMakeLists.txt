# The package is also a prefix: it finds its libraries in its own lib/. With python/ of the build
# folder on PYTHONPATH, it imports without being installed.
set(package ${CMAKE_CURRENT_BINARY_DIR}/narrowfp)
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS narrowfp/*.py narrowfp/py.typed)
foreach(source IN LISTS modules CMAKE_LIBRARY_OUTPUT_DIRECTORY)
    cmake_path(GET source FILENAME name)
    file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
