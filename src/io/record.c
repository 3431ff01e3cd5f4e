#include "io/record.h"

#include "io/region.h"
#include "io/store.h"

#include <stdlib.h>
#include <string.h>

const char *nfp_record_write(nfp_arena *arena, const nfp_tensor *tensor,
                             const nfp_convention *convention)
{
    const bool is_ours = convention == nfp_our_convention() || !nfp_has_blocks(tensor->format);
    const char *layout = nfp_choice_name(NFP_CHOICE_SCALE_LAYOUT, (int)tensor->scale_layout);
    /* A star leaves out a member whose value is NULL. */
    json_t *record = json_pack("{s:s, s:o, s:s*, s:s*, s:o*, s:o*, s:o*}",                    //
                               "format", nfp_format_name(tensor->format),                     //
                               "shape", nfp_json_from_shape(tensor->shape, tensor->rank),     //
                               "convention", is_ours ? NULL : convention->name,               //
                               "scale_layout", nfp_is_tiled(tensor) ? layout : NULL,          //
                               "column_blocks", tensor->column_blocks ? json_true() : NULL,   //
                               "global_divides", tensor->global_divides ? json_true() : NULL, //
                               "unpacked", tensor->unpacked ? json_true() : NULL);
    char *text = json_dumps(record, JSON_COMPACT);
    const char *kept = text ? nfp_arena_text(arena, text) : NULL;
    free(text);
    json_decref(record);
    return kept;
}

static nfp_status read_members(nfp_tensor *tensor, const nfp_convention **convention,
                               json_t *record, nfp_error *error)
{
    const char *format, *name = nfp_our_convention()->name, *layout_name = NULL;
    json_t *shape;
    int column_blocks = false, divides = false, unpacked = false, layout = NFP_SCALES_ROW_MAJOR;
    json_error_t fault;
    /* A member that we do not know could change the meaning of the codes, so "!" refuses it. */
    if (json_unpack_ex(record, &fault, 0, "{s:s, s:o, s?s, s?s, s?b, s?b, s?b !}", "format",
                       &format, "shape", &shape, "convention", &name, "scale_layout", &layout_name,
                       "column_blocks", &column_blocks, "global_divides", &divides, "unpacked",
                       &unpacked) != 0)
        return nfp_fail(error, NFP_ERR_CORRUPT, "%s", fault.text);

    *tensor = (nfp_tensor){0};
    NFP_TRY(nfp_format_parse(&tensor->format, format, error));
    NFP_TRY(nfp_json_shape(tensor->shape, &tensor->rank, shape, error));
    NFP_TRY(nfp_convention_find(convention, name, error));
    if (layout_name)
        NFP_TRY(nfp_choice_parse(&layout, NFP_CHOICE_SCALE_LAYOUT, layout_name, error));
    if (nfp_has_blocks(tensor->format)) {
        tensor->scale_layout = (nfp_scale_layout)layout;
        tensor->column_blocks = column_blocks;
        tensor->global_divides = divides && tensor->format == NFP_NVFP4;
    }
    tensor->unpacked = unpacked && nfp_format_describe(tensor->format)->bits < 8;
    if (!nfp_convention_holds(*convention, tensor->format))
        return nfp_fail(error, NFP_ERR_CORRUPT, "%s has no %s", name, format);
    return nfp_tensor_measure(&(nfp_tensor_size){0}, tensor, error);
}

nfp_status nfp_record_read(nfp_tensor *tensor, const nfp_convention **convention,
                           const char *record, nfp_error *error)
{
    json_t *parsed = json_loads(record, JSON_REJECT_DUPLICATES, NULL);
    const nfp_status status = parsed ? read_members(tensor, convention, parsed, error)
                                     : nfp_fail(error, NFP_ERR_CORRUPT, "it is not JSON");
    json_decref(parsed);
    return nfp_locate(error, status, "narrowfp's record of it cannot be read");
}

nfp_status nfp_check_layout_version(const char *version, nfp_error *error)
{
    if (strcmp(version, NFP_LAYOUT_VERSION) != 0)
        return nfp_fail(error, NFP_ERR_UNSUPPORTED,
                        "it has narrowfp's layout '%.20s', and this release reads "
                        "layout " NFP_LAYOUT_VERSION "; use a later narrowfp",
                        version);
    return NFP_OK;
}
