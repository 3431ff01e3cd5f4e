# The package is also a prefix: it finds its libraries in its own lib/. With python/ of the build
# folder on PYTHONPATH, it imports without being installed.
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} narrowfp/*.py)
foreach(module IN LISTS modules ITEMS narrowfp/py.typed)
    narrowfp_stage(${module} python/${module})
endforeach()
foreach(folder bin include lib share)
    narrowfp_stage(${PROJECT_BINARY_DIR}/${folder} python/narrowfp/${folder})
endforeach()
