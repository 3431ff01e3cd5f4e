#include "arguments.h"
#include "output.h"

static bool show_progress(void *context, uint64_t done, uint64_t total)
{
    (void)context;
    cli_progress("converting", done, total);
    return true;
}

static nfp_status carry_out(nfp_conversion *conversion, nfp_error *error)
{
    for (size_t i = 0; nfp_conversion_note(conversion, i); i++)
        cli_note("%s", nfp_conversion_note(conversion, i));
    for (size_t part = 0; part < nfp_conversion_parts(conversion); part++) {
        const nfp_status status = nfp_conversion_write(conversion, part, error);
        if (status != NFP_OK)
            return status;
    }
    return nfp_conversion_finish(conversion, error);
}

static cli_exit run(int argc, char **argv)
{
    nfp_open_options input = {0};
    nfp_options rounding = {0};
    cli_texts only = {0}, skip = {0};
    nfp_conversion_options wanted = {
        .only = only.items, .skip = skip.items, .options = &rounding, .progress = show_progress};
    const cli_option options[] = {
        CLI_OPTION("to", "FORMAT", format, &wanted.to,
                   "the new format; without it, each tensor keeps its own"),
        CLI_OPTION("convention", "NAME", text, &wanted.convention,
                   "how to store codes and scales: narrowfp, compressed-tensors, modelopt, quark, "
                   "deepseek, gpt-oss or gpt-oss-original"),
        CLI_OPTION("only", "GLOB", texts, &only, "convert only these tensors; may be repeated"),
        CLI_OPTION("skip", "GLOB", texts, &skip, "leave these as they are; may be repeated"),
        CLI_OPTION("to-layout", "LAYOUT", scale_layout, &wanted.scale_layout,
                   "the order of the output's scales: row-major (default), nvidia or amd"),
        CLI_ROUNDING_OPTIONS(&rounding),
        CLI_SCALING_OPTIONS(&rounding),
        CLI_INPUT_OPTIONS(&input),
        CLI_THREADS_OPTION(&rounding),
        CLI_END_OF_OPTIONS,
    };
    cli_parse_arguments(&cli_convert_command, options, argc, argv);

    nfp_file *file = NULL;
    nfp_conversion *conversion = NULL;
    nfp_error error;
    nfp_status status = nfp_file_open(&file, argv[0], &input, &error);
    if (status == NFP_OK)
        status = nfp_conversion_plan(&conversion, argv[1], file, &wanted, &error);
    if (status == NFP_OK)
        status = carry_out(conversion, &error);
    nfp_conversion_close(conversion);
    nfp_file_close(file);
    return status == NFP_OK ? CLI_FINE : cli_fail_with(&error);
}

const cli_command cli_convert_command = {
    .name = "convert",
    .operands = "IN OUT",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Cast, quantise, dequantise or repack a file or a model",
    .description =
        "Writes the tensors of IN, which is FILE, FILE:NAME or a model's folder, to OUT.\n"
        "OUT's ending chooses .safetensors, .npy, .npz, .bin or .raw, .txt or .csv. A\n"
        "folder gives a folder that loads; if that is interrupted, run it again to resume.\n\n"
        "A block format leaves integers and tensors of fewer than two dimensions as they\n"
        "are, and in a model's folder also embeddings, norms, routers and the output head.\n",
    .examples = "  narrowfp convert model.safetensors fp4.safetensors --to mxfp4\n"
                "  narrowfp convert model/ model-nvfp4/ --to nvfp4 --skip '*.layers.0.*'\n"
                "  narrowfp convert model-nvfp4/ for-modelopt/ --convention modelopt\n"
                "  narrowfp convert dump.bin values.npy --format e4m3 --shape 128,64 --to f32\n",
    .run = run,
};
