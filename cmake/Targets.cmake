# The build folder is laid out like an installed tree (bin, lib, include, share), so a program finds
# its companions relative to itself in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)

# Makes SOURCE, a file or folder of the project, appear at PLACE in the build folder and in an
# installed tree.
function(narrowfp_stage source place)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET place PARENT_PATH folder)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
    file(CREATE_LINK ${source} ${PROJECT_BINARY_DIR}/${place} SYMBOLIC)
    set_property(GLOBAL APPEND PROPERTY narrowfp_staged ${place})
endfunction()
narrowfp_stage(include/narrowfp include/narrowfp)

# Linking this gives the private headers, as "folder/name.h".
add_library(narrowfp_internal INTERFACE)
target_include_directories(narrowfp_internal INTERFACE include src)

# A shared library whose users see the public headers alone.
function(narrowfp_library name)
    add_library(${name} SHARED ${ARGN})
    set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(${name} PRIVATE narrowfp_base)
    set_property(GLOBAL APPEND PROPERTY narrowfp_libraries ${name})
endfunction()

# libnarrowfp. Tests of its insides link narrowfp_static, which hides nothing.
narrowfp_library(narrowfp)
add_library(narrowfp_static STATIC)
set_target_properties(narrowfp_static PROPERTIES OUTPUT_NAME narrowfp)
target_link_libraries(narrowfp_static PUBLIC narrowfp_base)

# Adds the current folder's sources to libnarrowfp, as the object library narrowfp_FOLDER_objects.
function(narrowfp_core_sources)
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
    set(objects narrowfp_${folder}_objects)
    add_library(${objects} OBJECT ${ARGN})
    target_link_libraries(${objects} PRIVATE narrowfp_internal)
    target_sources(narrowfp PRIVATE $<TARGET_OBJECTS:${objects}>)
    target_sources(narrowfp_static PRIVATE $<TARGET_OBJECTS:${objects}>)
endfunction()

# Says that PART is not built, and which Debian package would bring it.
function(narrowfp_leave_out part package)
    message(NOTICE "narrowfp: leaving out ${part}; install ${package} to build it")
endfunction()

# Adds each folder here that has a CMakeLists.txt, with its programs in HERE/bin of the build folder.
# With an argument, only those whose CMakeLists.txt holds that text.
function(narrowfp_add_folders)
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
    file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
    foreach(list IN LISTS lists)
        file(READ ${list} text)
        if(ARGC EQUAL 0 OR text MATCHES "${ARGN}")
            cmake_path(GET list PARENT_PATH folder)
            add_subdirectory(${folder})
        endif()
    endforeach()
endfunction()
