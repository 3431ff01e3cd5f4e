narrowfp_library(narrowfp-testkit flags.c numbers.c random.c words.c)
target_link_libraries(narrowfp-testkit PUBLIC narrowfp)

if(SKBUILD) # A wheel cannot carry XRT.
    return()
endif()

# XRT's own pkg-config file names the wrong prefix on Debian.
set(xrt_roots ENV XILINX_XRT /opt/xilinx/xrt)
find_path(NARROWFP_XRT_INCLUDE experimental/xrt_xclbin.h HINTS ${xrt_roots}
          PATH_SUFFIXES include xrt)
find_library(NARROWFP_XRT_LIBRARY xrt_coreutil HINTS ${xrt_roots} PATH_SUFFIXES lib)
find_path(NARROWFP_UUID_INCLUDE uuid/uuid.h)
find_library(NARROWFP_UUID_LIBRARY uuid)
if(CMAKE_CXX_COMPILER AND NARROWFP_XRT_INCLUDE AND NARROWFP_XRT_LIBRARY AND NARROWFP_UUID_INCLUDE)
    add_library(XRT::coreutil INTERFACE IMPORTED GLOBAL)
    target_include_directories(XRT::coreutil INTERFACE ${NARROWFP_XRT_INCLUDE})
    target_link_libraries(XRT::coreutil INTERFACE ${NARROWFP_XRT_LIBRARY} ${NARROWFP_UUID_LIBRARY})

    narrowfp_library(narrowfp-xrt xrt.cpp)
    target_link_libraries(narrowfp-xrt PRIVATE XRT::coreutil)
    target_link_options(narrowfp-xrt PRIVATE
                        LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/xrt.exports)

    include(CheckCXXSourceCompiles)
    set(CMAKE_REQUIRED_LIBRARIES XRT::coreutil)
    check_cxx_source_compiles([[
        #include <xrt/xrt_hw_context.h>
        #include <xrt/xrt_kernel.h>
        int main()
        {
            xrt::device device;
            xrt::kernel(xrt::hw_context(device, device.register_xclbin(xrt::xclbin())), "");
        }]] NARROWFP_XRT_HW_CONTEXT)
    target_compile_definitions(narrowfp-xrt PRIVATE
                               NFP_XRT_HW_CONTEXT=$<BOOL:${NARROWFP_XRT_HW_CONTEXT}>)
else()
    narrowfp_leave_out("the test kit's XRT bridge" "libxrt-dev and uuid-dev")
endif()

# For hosts written for mlir-aie: a CMake target, and a linker script that answers -ltest_utils.
add_library(narrowfp-test-utils INTERFACE)
target_include_directories(narrowfp-test-utils INTERFACE
                           ${PROJECT_SOURCE_DIR}/include/narrowfp/compat)
target_link_libraries(narrowfp-test-utils INTERFACE
                      narrowfp-testkit $<TARGET_NAME_IF_EXISTS:narrowfp-xrt>)
file(GENERATE OUTPUT ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libtest_utils.so CONTENT
     "INPUT(-lnarrowfp-testkit $<$<TARGET_EXISTS:narrowfp-xrt>:-lnarrowfp-xrt> -lnarrowfp)\n")
