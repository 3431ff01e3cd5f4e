# Each folder here tests one part of the product. A test's label says when it runs:
#   (none)      `make test`, and again under the sanitizers
#   plain       `make test` only: it loads the library into GDB or Python, or brings its own flags
#   peers       `make test-peers`: it needs other people's packages, compilers or a real model
#   exhaustive  `make test-exhaustive`: it takes minutes
#   gpu         `make test-gpu`: it needs an NVIDIA GPU. Without one, `make test` shows it as skipped

find_program(NARROWFP_PYTHON python3 REQUIRED DOC "The Python that has pytest")

if(NOT NARROWFP_GPU_TESTS_ONLY)
    pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
    pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr)

    add_library(test_support STATIC support/support.c)
    target_include_directories(test_support PUBLIC support)
    target_link_libraries(test_support PUBLIC narrowfp_internal PkgConfig::cmocka m)
endif()

function(narrowfp_test_properties name label)
    set_tests_properties(
        ${name} PROPERTIES LABELS "${label}" SKIP_RETURN_CODE 77 TIMEOUT 1200
        ENVIRONMENT "NARROWFP_BUILD=${PROJECT_BINARY_DIR};NARROWFP_SANITIZE=${NARROWFP_SANITIZE}"
        WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

# narrowfp_c_test(NAME SOURCE... [LIBRARIES ...] [LABEL label]): a cmocka program.
function(narrowfp_c_test name)
    if(NARROWFP_GPU_TESTS_ONLY)
        return()
    endif()
    cmake_parse_arguments(PARSE_ARGV 1 test "" LABEL LIBRARIES)
    add_executable(test_${name} ${test_UNPARSED_ARGUMENTS})
    target_link_libraries(test_${name} PRIVATE test_support ${test_LIBRARIES})
    add_test(NAME ${name} COMMAND test_${name})
    narrowfp_test_properties(${name} "${test_LABEL}")
endfunction()

# narrowfp_python_test(NAME FILE... [LABEL label]): one run of pytest.
function(narrowfp_python_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" LABEL "")
    list(TRANSFORM test_UNPARSED_ARGUMENTS PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
    add_test(NAME ${name} COMMAND ${NARROWFP_PYTHON} -m pytest ${test_UNPARSED_ARGUMENTS})
    narrowfp_test_properties(${name} "${test_LABEL}")
endfunction()

if(NARROWFP_GPU_TESTS_ONLY)
    narrowfp_add_folders("LABEL gpu")
else()
    narrowfp_add_folders()
endif()
