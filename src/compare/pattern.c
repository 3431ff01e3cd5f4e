#include "compare/pattern.h"

#include "base/error.h"
#include "base/sizes.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

static void widen(nfp_axis_hits *hits, uint64_t begin, uint64_t end)
{
    hits->begin = hits->end == 0 ? begin : nfp_min(hits->begin, begin);
    hits->end = nfp_max(hits->end, end);
}

static void mark_axis(nfp_axis_hits *hits, uint64_t start, const uint8_t *restrict misses,
                      uint64_t count)
{
    const uint8_t *first = memchr(misses, 1, count);
    const uint8_t *last = memrchr(misses, 1, count);
    widen(hits, start + (uint64_t)(first - misses), start + (uint64_t)(last - misses) + 1);
    for (uint64_t done = 0; done < count;) {
        const uint64_t residue = (start + done) % NFP_CYCLE;
        const uint64_t length = nfp_min(NFP_CYCLE - residue, count - done);
        for (uint64_t i = 0; i < length; i++)
            hits->residues[residue + i] |= misses[done + i];
        done += length;
    }
}

void nfp_positions_mark(nfp_positions *positions, const nfp_view *view, uint64_t row,
                        uint64_t column, const uint8_t *misses, uint64_t count)
{
    const uint8_t hit = 1;
    mark_axis(&positions->matrices, row / view->matrix_rows, &hit, 1);
    mark_axis(&positions->rows, row % view->matrix_rows, &hit, 1);
    mark_axis(&positions->columns, column, misses, count);
}

static void merge_axis(nfp_axis_hits *all, const nfp_axis_hits *part)
{
    if (part->end == 0)
        return;
    widen(all, part->begin, part->end);
    for (int i = 0; i < NFP_CYCLE; i++)
        all->residues[i] |= part->residues[i];
}

void nfp_positions_merge(nfp_positions *all, const nfp_positions *part)
{
    merge_axis(&all->matrices, &part->matrices);
    merge_axis(&all->rows, &part->rows);
    merge_axis(&all->columns, &part->columns);
}

/* ---- Describing ---- */

typedef struct phrases {
    char *text;
    size_t size;
} phrases;

static void NFP_PRINTF(2) add_phrase(const phrases *list, const char *format, ...)
{
    char phrase[100];
    va_list args;
    va_start(args, format);
    vsnprintf(phrase, sizeof phrase, format, args);
    va_end(args);
    const size_t length = strlen(list->text);
    if (length + strlen(phrase) + 2 < list->size)
        sprintf(list->text + length, "%s%s", length ? "; " : "", phrase);
}

/* Whether `hits` at random would hardly all fall on a given `share` of the places. Two of them only
 * serve to mark that share out. */
static bool is_unlikely(double share, uint64_t hits)
{
    return share <= 0.75 && hits > 2 && (double)(hits - 2) * -log2(share) >= 12;
}

typedef struct axis {
    const nfp_axis_hits *hits;
    uint64_t extent;
    const char *one, *many;
} axis;

static void describe_range(const phrases *list, axis along, uint64_t mismatches)
{
    const uint64_t begin = along.hits->begin;
    const uint64_t span = along.hits->end - begin;
    const bool at_end = along.hits->end == along.extent;
    if (!is_unlikely((double)span / (double)along.extent, mismatches))
        return;
    if (span == 1)
        add_phrase(list, "%s %" PRIu64 "%s", along.one, begin, at_end ? ", the last" : "");
    else if (at_end)
        add_phrase(list, "the last %" PRIu64 " %s, from %" PRIu64, span, along.many, begin);
    else
        add_phrase(list, "%s %" PRIu64 " to %" PRIu64, along.many, begin, begin + span - 1);
}

/* The hits lie at [first, last] of every `length` places. */
typedef struct period {
    uint64_t length, first, last;
} period;

static double share_of(period each)
{
    return (double)(each.last - each.first + 1) / (double)each.length;
}

static bool find_period(period *found, axis along, uint64_t length, uint64_t mismatches)
{
    const uint64_t places = nfp_min(along.extent, NFP_CYCLE);
    uint64_t hit = 0;
    *found = (period){length, length, 0};
    for (uint64_t at = 0; at < places; at++) {
        if (along.hits->residues[at]) {
            found->first = nfp_min(found->first, at % length);
            found->last = nfp_max(found->last, at % length);
            hit++;
        }
    }
    bool hits_all = true;
    for (uint64_t at = 0; at < places && hits_all; at++)
        hits_all =
            along.hits->residues[at] || at % length < found->first || at % length > found->last;
    return is_unlikely(share_of(*found), hits_all ? mismatches : hit);
}

static void describe_period(const phrases *list, axis along, uint64_t mismatches)
{
    static const uint64_t lengths[] = {2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256};
    period best = {1, 0, 0};
    for (size_t i = 0; i < NFP_COUNT_OF(lengths); i++) {
        period each;
        /* A longer period has to say much more than a shorter one. */
        if (along.hits->end - along.hits->begin > lengths[i] &&
            find_period(&each, along, lengths[i], mismatches) &&
            share_of(each) <= 0.75 * share_of(best))
            best = each;
    }
    if (best.length == 1)
        return;
    const char *suffix = best.length == 3                        ? "rd"
                         : best.length == 2 || best.length == 32 ? "nd"
                                                                 : "th";
    if (best.first == best.last)
        add_phrase(list, "every %" PRIu64 "%s %s, from %" PRIu64, best.length, suffix, along.one,
                   along.hits->begin);
    else
        add_phrase(list, "%s %" PRIu64 " to %" PRIu64 " of every %" PRIu64, along.many, best.first,
                   best.last, best.length);
}

void nfp_positions_describe(char *text, size_t size, const nfp_positions *positions,
                            const nfp_view *view, uint64_t mismatches)
{
    const bool vector = view->rows == 1;
    const axis axes[] = {
        {&positions->matrices, view->rows / view->matrix_rows, "matrix", "matrices"},
        {&positions->rows, view->matrix_rows, "row", "rows"},
        {&positions->columns, view->columns, vector ? "element" : "column",
         vector ? "elements" : "columns"},
    };
    const phrases list = {text, size};
    *text = '\0';
    for (size_t i = 0; i < NFP_COUNT_OF(axes); i++) {
        describe_range(&list, axes[i], mismatches);
        describe_period(&list, axes[i], mismatches);
    }
}
