if(PKG_CONFIG_FOUND)
    pkg_check_modules(jansson QUIET IMPORTED_TARGET GLOBAL jansson)
    pkg_check_modules(libzip QUIET IMPORTED_TARGET GLOBAL libzip)
endif()
if(NOT jansson_FOUND OR NOT libzip_FOUND)
    narrowfp_leave_out("libnarrowfp-io, which reads and writes files" "libjansson-dev and libzip-dev")
    return()
endif()

narrowfp_library(
    narrowfp-io
    arena.c source.c output.c array.c json.c store.c region.c binding.c
    container.c containers/safetensors.c containers/npy.c containers/npz.c containers/gguf.c
    containers/raw.c containers/text.c containers/dialect.c containers/words.c
    convention.c record.c recognise.c join.c
    folder.c file.c read.c compare_files.c writer.c save.c
    convert/conversion.c convert/plan.c convert/transfer.c convert/long_rows.c
    convert/model_folder.c convert/model_config.c
)
target_link_libraries(narrowfp-io PUBLIC narrowfp PRIVATE PkgConfig::jansson PkgConfig::libzip)
