# find_package(narrowfp [COMPONENTS io cuda simt testkit xrt hipcc]) gives these targets, as far as they
# were built:
#   narrowfp::narrowfp, and narrowfp::static for its static form
#   narrowfp::io, narrowfp::cuda, narrowfp::simt, narrowfp::testkit and narrowfp::xrt
#   narrowfp::test_utils, for host programs written for mlir-aie
#   narrowfp::hipcc, the program

get_filename_component(_narrowfp "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

function(_narrowfp_import name kind file)
    if(EXISTS "${_narrowfp}/lib/${file}" AND NOT TARGET narrowfp::${name})
        add_library(narrowfp::${name} ${kind} IMPORTED)
        set_target_properties(
            narrowfp::${name} PROPERTIES IMPORTED_LOCATION "${_narrowfp}/lib/${file}"
            INTERFACE_INCLUDE_DIRECTORIES "${_narrowfp}/include" INTERFACE_LINK_LIBRARIES "${ARGN}")
    endif()
endfunction()

_narrowfp_import(narrowfp SHARED libnarrowfp.so)
_narrowfp_import(static STATIC libnarrowfp.a -pthread m)
foreach(_narrowfp_part io cuda simt testkit xrt)
    _narrowfp_import(${_narrowfp_part} SHARED libnarrowfp-${_narrowfp_part}.so narrowfp::narrowfp)
endforeach()

if(NOT TARGET narrowfp::hipcc)
    add_executable(narrowfp::hipcc IMPORTED)
    set_target_properties(narrowfp::hipcc PROPERTIES
                          IMPORTED_LOCATION "${_narrowfp}/bin/narrowfp-hipcc")
    add_library(narrowfp::test_utils INTERFACE IMPORTED)
    set_target_properties(
        narrowfp::test_utils PROPERTIES
        INTERFACE_INCLUDE_DIRECTORIES "${_narrowfp}/include/narrowfp/compat"
        INTERFACE_LINK_LIBRARIES "narrowfp::testkit;$<TARGET_NAME_IF_EXISTS:narrowfp::xrt>")
endif()

foreach(_narrowfp_part IN LISTS narrowfp_FIND_COMPONENTS)
    if(TARGET narrowfp::${_narrowfp_part})
        set(narrowfp_${_narrowfp_part}_FOUND TRUE)
    elseif(narrowfp_FIND_REQUIRED_${_narrowfp_part})
        set(narrowfp_FOUND FALSE)
        set(narrowfp_NOT_FOUND_MESSAGE "this narrowfp was built without '${_narrowfp_part}'")
    endif()
endforeach()
