#include <narrowfp/summary.h>

#include "base/error.h"
#include "base/float_mode.h"
#include "base/sizes.h"
#include "compare/pair.h"
#include "format/encoder.h"

#include <math.h>

static nfp_code_limits limits_of(const nfp_format_info *format)
{
    if (format->format == NFP_MXINT8)
        return (nfp_code_limits){.largest = INT8_MAX};
    if (format->kind == NFP_KIND_INTEGER)
        return (nfp_code_limits){.largest = NAN};
    return (nfp_code_limits){nfp_format_limit(format->element, NFP_LIMIT_SMALLEST_NORMAL),
                             nfp_format_limit(format->element, NFP_LIMIT_LARGEST)};
}

static bool has_nans(const nfp_summary *summary)
{
    return summary->nans + summary->nan_scaled > 0;
}

static void add_summary(nfp_summary *all, const nfp_summary *part)
{
    if (part->elements == 0)
        return;
    if (has_nans(part))
        all->first_nan = has_nans(all) ? nfp_min(all->first_nan, part->first_nan) : part->first_nan;
    all->least = all->elements ? fmin(all->least, part->least) : part->least;
    all->greatest = all->elements ? fmax(all->greatest, part->greatest) : part->greatest;
    all->elements += part->elements;
    all->zeros += part->zeros;
    all->subnormals += part->subnormals;
    all->saturated += part->saturated;
    all->nans += part->nans;
    all->infinities += part->infinities;
    all->nan_scaled += part->nan_scaled;
    for (int binade = 0; binade < NFP_BINADES; binade++)
        all->binades[binade] += part->binades[binade];
}

static bool summarize_tile(void *state, const nfp_pair *pair, nfp_scratch *scratch,
                           nfp_window window)
{
    const nfp_format_info *format = pair->actual.view.format;
    nfp_tensor piece = nfp_piece_at(scratch, &pair->actual, window);
    const double *values = nfp_piece_values(scratch, &piece);
    piece.format = format->element;
    const double *codes =
        format->kind == NFP_KIND_BLOCK ? nfp_piece_values(scratch, &piece) : values;

    nfp_summary part = {0};
    pair->loops->summarize(&part, values, codes, nfp_piece_count(&piece), limits_of(format));
    if (has_nans(&part)) {
        size_t at = 0;
        while (!isnan(values[at]))
            at++;
        part.first_nan = nfp_window_index(pair, window, at);
    }
    add_summary(state, &part);
    return true;
}

static nfp_status summarize(nfp_summary *summary, const nfp_operand *operand,
                            const nfp_options *options, nfp_error *error)
{
    nfp_pair pair; /* Of the tensor with itself, for its tiles and threads. */
    nfp_summary runs[NFP_MAX_RUNS];
    NFP_TRY(nfp_pair_init(&pair, operand, operand, NULL,
                          &(nfp_compare_options){.rounding = *options}, error));
    memset(runs, 0, nfp_pair_runs(&pair) * sizeof *runs);
    NFP_TRY(nfp_pair_pass(NULL, &pair, summarize_tile, runs, sizeof *runs, error));
    *summary = (nfp_summary){.least = NAN, .greatest = NAN};
    for (unsigned run = 0; run < nfp_pair_runs(&pair); run++)
        add_summary(summary, &runs[run]);
    return NFP_OK;
}

nfp_status nfp_summarize(nfp_summary *summary, const nfp_operand *operand,
                         const nfp_options *options, nfp_error *error)
{
    const nfp_float_mode callers = nfp_float_mode_enter();
    const nfp_status status = summarize(summary, operand, nfp_options_or_defaults(options), error);
    nfp_float_mode_leave(callers);
    return status;
}
