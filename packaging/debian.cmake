# `cpack` in the build folder makes a Debian package.

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES OFF) # The debugger finds the runtime's state by its symbols.
set(CPACK_PACKAGE_CONTACT "The narrowfp maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "see, convert and check the narrow floats of GPU kernels")
set(CPACK_PACKAGE_DESCRIPTION
    "Libraries and programs for FP8, FP6, FP4, bf16 and fp16: exact conversion, a
comparison that names the cause, a GPU's matrix arithmetic bit for bit, HIP
kernels on the CPU, and their lanes and values in GDB.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY >=)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++ | clang, gdb")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libcxxopts-dev, libjansson-dev, libzip-dev")
include(CPack)
