/* An element of a product depends on one row of A and one of B. So a few elements are computed by
 * every recipe, and a recipe is dropped as soon as it has failed too often. */
#include "compare/accumulation.h"

#include "base/error.h"
#include "base/random.h"
#include "base/sizes.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    CONTROLS = 64,     /* Elements drawn at random, which a recipe must not spoil. */
    COPIES = 2,        /* Of a row. With just one, its scale would be taken for the tensor's. */
    SCALED_ROWS = 128, /* That may share a row of given scales. */
};

nfp_status nfp_factors_check(const nfp_factors *factors, const nfp_tensor *expected,
                             nfp_error *error)
{
    if (!factors->a.tensor || !factors->b.tensor)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "a product needs both A and B");
    nfp_tensor product = {0};
    NFP_TRY(nfp_matmul_shape(&product, factors->a.tensor, factors->b.tensor, error));
    if (!nfp_same_shape(&product, expected))
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "A times the transpose of B has not the shape of the expected tensor");
    if (factors->options.acc && !nfp_same_shape(factors->options.acc, expected))
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "the accumulator has not the shape of the expected tensor");
    return NFP_OK;
}

/* ---- Recipes ---- */

typedef struct recipe {
    nfp_matmul_options options;
    bool is_out;
    uint32_t right, wrong;
    uint32_t mended;    /* Of those that EXPECTED gets wrong. */
    uint32_t explained; /* Of the sample. */
} recipe;

static const nfp_format accumulators[] = {NFP_F32, NFP_F16};
static const uint64_t promotions[] = {0, 128, 256, 64, 32, 16, 512, 1024, 2048};
static const uint64_t splits[] = {0, 2, 3, 4, 5, 6, 8, 16};

/* Lists the simplest first, after the exact sum and the caller's own. Most cannot take the inputs,
 * which shows when they are tried. */
static recipe *list_recipes(size_t *count, const nfp_matmul_options *given, uint64_t depth,
                            bool with_splits)
{
    size_t units = 0;
    while (nfp_unit_name((nfp_unit)units))
        units++;
    const size_t orders = NFP_COUNT_OF(accumulators) * NFP_COUNT_OF(promotions);
    recipe *list = calloc(2 + units * orders * NFP_COUNT_OF(splits), sizeof *list);
    if (!list)
        return NULL;
    list[1].options = *given;
    *count = 2;
    for (size_t i = 0; i < orders * (with_splits ? NFP_COUNT_OF(splits) : 1); i++) {
        nfp_matmul_options options = {.promote_every = promotions[i % NFP_COUNT_OF(promotions)],
                                      .accumulator =
                                          accumulators[i % orders / NFP_COUNT_OF(promotions)],
                                      .split_k = splits[i / orders]};
        for (options.unit = NFP_UNIT_EXACT + 1;
             options.unit < units && options.promote_every < depth; options.unit++)
            list[(*count)++].options = options;
    }
    return list;
}

static bool same_order(const nfp_matmul_options *a, const nfp_matmul_options *b)
{
    return (a->accumulator == NFP_F16) == (b->accumulator == NFP_F16) &&
           a->promote_every == b->promote_every && a->split_k == b->split_k &&
           a->split_every == b->split_every;
}

static void write_flags(FILE *text, const nfp_matmul_options *options)
{
    fprintf(text, "--unit %s", nfp_unit_name(options->unit));
    if (options->accumulator == NFP_F16)
        fputs(" --accumulator f16", text);
    if (options->promote_every)
        fprintf(text, " --promote-every %" PRIu64, options->promote_every);
    if (options->split_k > 1)
        fprintf(text, " --split-k %" PRIu64, options->split_k);
    if (options->split_every)
        fprintf(text, " --split-every %" PRIu64, options->split_every);
}

static nfp_status describe(nfp_cause *cause, const recipe *best, const recipe *end,
                           nfp_error *error)
{
    *cause = (nfp_cause){
        .id = "accumulation",
        .remedy = "The kernel may well be right. Compute the expected product in the same way, or "
                  "allow the error that 'narrowfp matmul --bound' gives."};
    FILE *text = fmemopen(cause->finding, sizeof cause->finding, "w");
    if (!text)
        return nfp_fail_memory(error);
    fputs("these are the bits of the product under ", text);
    write_flags(text, &best->options);
    const char *separator = "; also fitting: ";
    for (const recipe *other = best + 1; other < end; other++) {
        if (other->is_out || other->wrong > best->wrong ||
            other->options.unit == best->options.unit ||
            !same_order(&other->options, &best->options))
            continue;
        fprintf(text, "%s%s", separator, nfp_unit_name(other->options.unit));
        separator = ", ";
    }
    fclose(text);
    return NFP_OK;
}

/* ---- One element ---- */

/* A matrix of copies of one row. */
static nfp_tensor copy_row(nfp_scratch *scratch, const nfp_input *input, uint64_t row)
{
    const nfp_view *view = &input->view;
    const uint64_t above = row % view->matrix_rows % view->block_rows;
    const nfp_tensor rows =
        nfp_piece_at(scratch, input, (nfp_window){row - above, above + 1, 0, view->columns});
    const nfp_tensor copies = nfp_piece_like(scratch, &rows, COPIES, view->columns);
    const nfp_tensor_size from = nfp_piece_view(&rows).size, to = nfp_piece_view(&copies).size;
    for (uint64_t at = 0; at < to.data_bytes; at += to.row_bytes)
        memcpy((uint8_t *)copies.data + at, (uint8_t *)rows.data + above * to.row_bytes,
               to.row_bytes);
    for (uint64_t at = 0; at < to.scale_bytes; at += from.scale_bytes)
        memcpy((uint8_t *)copies.scales + at, rows.scales, from.scale_bytes);
    return copies;
}

/* Sets `*scales`, unless it is NULL or one value, to `room`: the scales of copy_row's result. */
static nfp_status copy_scales(const nfp_tensor **scales, nfp_tensor *room, nfp_scratch *scratch,
                              const nfp_view *factor, uint64_t row, nfp_error *error)
{
    nfp_view given;
    if (!*scales)
        return NFP_OK;
    NFP_TRY(nfp_view_init(&given, *scales, error));
    if (given.size.elements == 1)
        return NFP_OK;
    const bool is_list = (*scales)->rank == 1 && given.columns == factor->rows;
    const uint64_t height = is_list ? given.columns : given.rows;
    const uint64_t width = is_list ? 1 : given.columns;
    if ((height != factor->rows && height != nfp_divide_up(factor->rows, SCALED_ROWS)) ||
        width > nfp_max(factor->columns, 1))
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "%" PRIu64 " x %" PRIu64 " scales do not fit a factor of %" PRIu64 " rows",
                        height, width, factor->rows);
    *room = nfp_piece_like(scratch, &(nfp_tensor){.format = NFP_F32}, COPIES, width);
    for (uint64_t i = 0; i < COPIES * width; i++) {
        const uint64_t at = (height == factor->rows ? row : row / SCALED_ROWS) * width + i % width;
        ((float *)room->data)[i] =
            (float)nfp_view_element(&given, at / given.columns, at % given.columns).value;
    }
    *scales = room;
    return NFP_OK;
}

typedef struct inquest {
    const nfp_pair *pair;
    nfp_suspect layout;
    nfp_input a, b;
    nfp_scratch scratch;
    recipe *recipes;
    size_t count;
    uint32_t telling;   /* Elements that EXPECTED gets wrong. */
    double error, size; /* Sums over the elements. */
} inquest;

/* The inputs of one element, as those of a small product. */
typedef struct dot_product {
    nfp_tensor a, b, acc, a_scale, b_scale;
    nfp_matmul_options options;
} dot_product;

static nfp_status gather(dot_product *dot, inquest *state, uint64_t index, nfp_error *error)
{
    nfp_scratch *scratch = &state->scratch;
    const nfp_view *a = &state->a.view, *b = &state->b.view;
    const uint64_t a_row = index / b->matrix_rows;
    const uint64_t b_row =
        (a_row / a->matrix_rows * b->matrix_rows + index % b->matrix_rows) % b->rows;
    dot->a = copy_row(scratch, &state->a, a_row);
    dot->b = copy_row(scratch, &state->b, b_row);

    nfp_matmul_options *options = &dot->options;
    *options = state->pair->options.factors->options;
    NFP_TRY(copy_scales(&options->a_scale, &dot->a_scale, scratch, a, a_row, error));
    NFP_TRY(copy_scales(&options->b_scale, &dot->b_scale, scratch, b, b_row, error));
    if (!options->acc)
        return NFP_OK;
    nfp_element addend;
    NFP_TRY(nfp_tensor_element(&addend, options->acc, index, error));
    dot->acc = nfp_piece_like(scratch, &(nfp_tensor){.format = NFP_F64}, COPIES, COPIES);
    for (int i = 0; i < COPIES * COPIES; i++)
        ((double *)dot->acc.data)[i] = addend.value;
    options->acc = &dot->acc;
    return NFP_OK;
}

static bool same_value(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

static nfp_status try_element(inquest *state, uint64_t index, bool is_sampled, nfp_error *error)
{
    const nfp_pair *pair = state->pair;
    const nfp_fault *layout = state->layout.fault;
    const uint64_t origin = layout ? layout->origin(pair, index, state->layout.variant) : index;
    nfp_scratch *scratch = &state->scratch;
    scratch->used = 0;
    const double actual = nfp_input_element(scratch, &pair->actual, index).value;
    double expected = nfp_input_element(scratch, &pair->expected, origin).value;
    if (isfinite(actual - expected)) {
        state->error += fabs(actual - expected);
        state->size += fabs(expected);
    }
    nfp_tensor d = nfp_piece_like(scratch, pair->actual.operand.tensor, COPIES, COPIES);
    const nfp_view result = nfp_piece_view(&d);
    const nfp_tensor wanted = {.format = NFP_F64, .rank = 2, .shape = {1, 1}, .data = &expected};
    const nfp_tensor reference = nfp_piece_convert(scratch, &wanted, &d, &pair->options.rounding);
    const bool is_telling = !same_value(actual, *nfp_piece_values(scratch, &reference));
    state->telling += is_telling;

    dot_product dot;
    NFP_TRY(gather(&dot, state, origin, error));
    for (recipe *each = state->recipes; each < state->recipes + state->count; each++) {
        if (each->is_out)
            continue;
        nfp_matmul_options options = each->options;
        options.acc = dot.options.acc;
        options.a_scale = dot.options.a_scale;
        options.b_scale = dot.options.b_scale;
        options.rounding = pair->options.rounding;
        options.rounding.first_index = origin;
        /* The exact sum takes any sound inputs, so its refusal is the caller's to hear. */
        const bool is_exact = each == state->recipes;
        const nfp_status status = nfp_matmul(&d, &dot.a, &dot.b, &options, is_exact ? error : NULL);
        if (status != NFP_OK && is_exact)
            return status;
        const bool right =
            status == NFP_OK && same_value(actual, nfp_view_element(&result, 0, 0).value);
        each->right += right;
        each->wrong += !right;
        each->mended += right && is_telling;
        each->explained += right && is_sampled;
        each->is_out = status != NFP_OK || each->wrong > 3 + each->right / 3;
    }
    return NFP_OK;
}

/* ---- The search ---- */

/* Of hundreds of recipes, one may hit a mismatch or two by chance. */
static bool fits(const recipe *tried, const inquest *state)
{
    const uint32_t spoiled = tried->wrong - (state->telling - tried->mended);
    return !tried->is_out && tried->mended >= (tried->wrong ? 16 : 3) &&
           4 * tried->mended >= 3 * state->telling && spoiled <= CONTROLS / 16;
}

static nfp_status hold(inquest *state, nfp_compare_details *details, const nfp_picks *sample,
                       nfp_error *error)
{
    const uint64_t elements = state->pair->actual.view.size.elements;
    state->telling = 0;
    state->error = state->size = 0;
    for (size_t i = 0; i < sample->count; i++)
        NFP_TRY(try_element(state, sample->indexes[i], true, error));
    for (uint64_t i = 0; i < CONTROLS && elements > 4 * sample->count; i++)
        NFP_TRY(try_element(state, nfp_random64(1, i) % elements, false, error));

    const recipe *best = NULL, *end = state->recipes + state->count;
    for (const recipe *each = state->recipes; each < end; each++)
        if (fits(each, state) && (!best || each->wrong < best->wrong))
            best = each;
    /* If EXPECTED is nowhere near the product, no order of summation is to blame. */
    if (!best || state->error > state->size / 4)
        return NFP_OK;
    details->examined = sample->count;
    details->explained = best->explained;
    return describe(&details->causes[details->cause_count++], best, end, error);
}

nfp_status nfp_diagnose_accumulation(nfp_compare_details *details, const nfp_pair *pair,
                                     const nfp_picks *sample, nfp_suspect layout, nfp_error *error)
{
    const nfp_factors *factors = pair->options.factors;
    if (!factors || pair->actual.view.format->kind != NFP_KIND_FLOAT ||
        (layout.fault && !layout.fault->origin))
        return NFP_OK;
    inquest state = {.pair = pair, .layout = layout};
    NFP_TRY(nfp_locate(error, nfp_input_init(&state.a, &factors->a, error), "A"));
    NFP_TRY(nfp_locate(error, nfp_input_init(&state.b, &factors->b, error), "B"));
    const nfp_view *a = &state.a.view, *b = &state.b.view;
    if (a->columns == 0)
        return NFP_OK;

    /* Scratch has room for many copies of each element; here a block's rows are only read. */
    const uint64_t rows = nfp_min(a->block_rows, a->rows) + nfp_min(b->block_rows, b->rows);
    NFP_TRY(nfp_scratch_init(&state.scratch, (1 + rows / 128) * a->columns, error));
    /* Splits multiply the recipes, so they are tried only if no other fits perfectly. */
    nfp_status status = NFP_OK;
    for (int with_splits = 0; with_splits < 2 && status == NFP_OK; with_splits++) {
        details->cause_count = 0;
        details->examined = details->explained = 0;
        state.recipes = list_recipes(&state.count, &factors->options, a->columns, with_splits);
        status = state.recipes ? hold(&state, details, sample, error) : nfp_fail_memory(error);
        free(state.recipes);
        if (details->cause_count > 0 && details->explained == details->examined)
            break;
    }
    const nfp_status reading = nfp_scratch_finish(&state.scratch, error);
    return reading != NFP_OK ? reading : status;
}
