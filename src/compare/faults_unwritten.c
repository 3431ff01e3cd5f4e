/* Memory that the kernel never wrote: runs of one fill, along a row or down a column. */
#include "compare/theory.h"

#include "print/number.h"

#include <math.h>

enum { CONVINCING_RUN = 8 };

/* A fill of codes under scales that were written is no one value. */
enum { FILL_OF_VALUES, FILL_OF_CODES, FILL_VARIANTS };

static bool prepare_unwritten(nfp_theory *theory, nfp_inquiry *inquiry, int variant)
{
    (void)inquiry;
    theory->least_share = 0.6;
    return variant == FILL_OF_VALUES || nfp_theory_format(theory)->scale == NFP_E8M0;
}

static bool same(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

/* A row or a column of a probe. */
typedef struct line {
    size_t start, stride, length;
    size_t period;    /* After how many elements a fill of one byte repeats. */
    bool ends_tensor; /* A tail may be of any length. */
} line;

static void adopt_runs(nfp_model *model, const double *held, line along)
{
    held += along.start;
    const double *actual = model->probe->docket.actual + along.start;
    const uint8_t *misses = model->probe->baseline_misses + along.start;
    for (size_t begin = 0, end; begin < along.length; begin = end) {
        end = begin + 1;
        while (end < along.length &&
               (end - begin < along.period ||
                same(held[end * along.stride], held[(end - along.period) * along.stride])))
            end++;
        size_t wrong = 0;
        for (size_t i = begin; i < end; i++)
            wrong += misses[i * along.stride];

        const double fill = held[begin * along.stride];
        const bool is_tail = along.ends_tensor && end == along.length && along.period == 1 &&
                             (fill == 0 || isnan(fill));
        if (!is_tail && end - begin < CONVINCING_RUN + along.period - 1)
            end = along.period == 1 ? end : begin + 1; /* A longer run may start inside it. */
        else if (3 * wrong >= end - begin)
            for (size_t i = begin; i < end; i++)
                model->values[along.start + i * along.stride] = actual[i * along.stride];
    }
}

static void adopt_fills(nfp_model *model, int variant)
{
    const double *held = model->probe->docket.actual;
    if (variant == FILL_OF_CODES) {
        double *codes = nfp_piece_scales(model->scratch, &model->codes);
        for (size_t i = 0; i < model->count; i++)
            codes[i] = held[i] / codes[i];
        held = codes;
    }
    const nfp_view *view = &model->inquiry->pair->actual.view;
    const nfp_window window = model->probe->pieces.window;
    const size_t period = view->bits == 4 ? 2 : view->bits == 6 ? 4 : 1;
    for (size_t row = 0; row < window.rows; row++) {
        line along = {row * window.columns, 1, window.columns, 1,
                      window.row + row + 1 == view->rows &&
                          window.column + window.columns == view->columns};
        adopt_runs(model, held, along);
        along.period = period;
        if (period > 1)
            adopt_runs(model, held, along);
    }
    for (size_t column = 0; column < window.columns && window.rows >= CONVINCING_RUN; column++)
        adopt_runs(model, held, (line){column, window.columns, window.rows, 1, false});
}

static void describe_unwritten(nfp_cause *cause, const nfp_brief *evidence, int variant)
{
    (void)variant;
    char fill[NFP_EXACT_TEXT_SIZE];
    nfp_number_text(fill, evidence->example, true, 0);
    NFP_FINDING(cause, "whole runs hold one fill value, such as %.30s, as if never written", fill);
}

const nfp_fault nfp_unwritten = {
    .id = "unwritten",
    .remedy =
        "Round the grid's size up, and check the masks and loop bounds at the edges. Wait for "
        "the kernel before copying its result.",
    .variants = FILL_VARIANTS,
    .prepare = prepare_unwritten,
    .on_values = adopt_fills,
    .describe = describe_unwritten,
};
