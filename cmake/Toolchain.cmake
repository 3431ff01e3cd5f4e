# Compiler settings for everything in the project.

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# C++ serves only the HIP headers' users and the XRT bridge, so a C compiler alone will do.
include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
# A fused multiply-add that the source did not ask for would change results between processors.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wshadow -Wundef
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
if(NARROWFP_WERROR)
    add_compile_options(-Werror)
endif()
if(NARROWFP_SANITIZE)
    add_compile_options(-fsanitize=${NARROWFP_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer -g1 -O1 -UNDEBUG)
    add_link_options(-fsanitize=${NARROWFP_SANITIZE})
endif()

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(PkgConfig QUIET)
