# Installing, in two components: `runtime` is what the programs need, headers included, and
# `development` is the rest. Programs find their companions relative to themselves, so the folders'
# names are fixed and the tree can be moved.

get_property(libraries GLOBAL PROPERTY narrowfp_libraries)
get_property(staged GLOBAL PROPERTY narrowfp_staged)
set(programs)
foreach(program narrowfp_program narrowfp-hipcc narrowfp-gdb)
    if(TARGET ${program})
        list(APPEND programs ${program})
    endif()
endforeach()

# ---- What runs ----

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)
install(TARGETS ${programs} ${libraries} RUNTIME DESTINATION bin LIBRARY DESTINATION lib)

# File by file, since install(DIRECTORY) would copy a link and not what it points to.
foreach(place IN LISTS staged)
    set(files ${place})
    if(IS_DIRECTORY ${PROJECT_BINARY_DIR}/${place})
        file(GLOB_RECURSE files RELATIVE ${PROJECT_BINARY_DIR} CONFIGURE_DEPENDS
             ${PROJECT_BINARY_DIR}/${place}/*.h ${PROJECT_BINARY_DIR}/${place}/*.py)
    endif()
    foreach(file IN LISTS files)
        file(REAL_PATH ${PROJECT_BINARY_DIR}/${file} source)
        cmake_path(GET file PARENT_PATH folder)
        install(FILES ${source} DESTINATION ${folder})
    endforeach()
endforeach()

if(SKBUILD)
    include(wheel.cmake)
    return()
endif()

# ---- Static libraries, and how build systems find them ----

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME development)
install(TARGETS narrowfp_static ARCHIVE DESTINATION lib)
foreach(library IN LISTS libraries)
    if(library MATCHES "-(io|testkit|simt)$")
        add_library(${library}_static STATIC $<TARGET_OBJECTS:${library}>)
        set_target_properties(${library}_static PROPERTIES OUTPUT_NAME ${library} LINKER_LANGUAGE C)
        add_dependencies(${library}_static ${library})
        install(TARGETS ${library}_static ARCHIVE DESTINATION lib)
    endif()
endforeach()
install(FILES ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libtest_utils.so DESTINATION lib OPTIONAL)

# describe(NAME DESCRIPTION [PACKAGE...]): the pkg-config file of libNAME, whose static form needs
# the packages.
function(describe name description)
    if(TARGET ${name})
        set(requires "narrowfp = ${PROJECT_VERSION}")
        if(name STREQUAL narrowfp)
            set(requires "")
        endif()
        list(JOIN ARGN " " packages)
        configure_file(library.pc.in ${name}.pc @ONLY)
        install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION lib/pkgconfig)
    endif()
endfunction()
describe(narrowfp "Convert, multiply and compare FP8, FP6, FP4, bf16 and fp16, bit for bit")
describe(narrowfp-io "Tensors in safetensors, NumPy, GGUF, raw and text files" jansson libzip)
describe(narrowfp-cuda "Convert, multiply and compare on an NVIDIA GPU")
describe(narrowfp-simt "GPU kernels on the CPU")
describe(narrowfp-testkit "Inputs, options and checks for accelerator host programs")
describe(narrowfp-xrt "Load a kernel through XRT")

include(CMakePackageConfigHelpers)
write_basic_package_version_file(narrowfp-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES narrowfp-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/narrowfp-config-version.cmake
        DESTINATION lib/cmake/narrowfp)

# ---- Manuals ----

if(NOT CMAKE_CROSSCOMPILING)
    foreach(program IN LISTS programs)
        install(CODE "
            set(program \"$<TARGET_FILE:${program}>\")
            set(version ${PROJECT_VERSION})
            set(folder \"${CMAKE_CURRENT_BINARY_DIR}\")
            include(\"${CMAKE_CURRENT_SOURCE_DIR}/man_page.cmake\")")
    endforeach()
endif()
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME narrowfp)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/narrowfp
        PATTERN CMakeLists.txt EXCLUDE PATTERN run EXCLUDE)
install(FILES ../README.md DESTINATION share/doc/narrowfp)
install(FILES ../LICENSE DESTINATION share/doc/narrowfp RENAME copyright)

include(debian.cmake)
