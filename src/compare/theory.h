/* A theory of how ACTUAL came about, and what it predicts for a window of it:
 *
 *     EXPECTED  ->  rounded to codes  ->  decoded  ->  rounded to ACTUAL's format
 *               ^                     ^            ^
 *            on_source             on_codes     on_values
 *
 * A fault is a row of hooks that meddle with those steps. The codes are usually ACTUAL's own, but
 * where a tensor holds decoded floats, they are those of the narrow format that it came from. */
#ifndef NFP_COMPARE_THEORY_H
#define NFP_COMPARE_THEORY_H

#include "compare/judge.h"

typedef struct nfp_fault nfp_fault;

/* A window on which theories are tried. */
typedef struct nfp_probe {
    nfp_pieces pieces;
    nfp_docket docket;
    uint64_t mismatches;

    /* The prediction that a theory has to improve on, and where that fails. */
    double *baseline;
    uint8_t *baseline_misses;

    /* Room for a double for each element, where a layout fault keeps what is slow to gather. */
    void *memo;
    uint64_t memo_key;
} nfp_probe;

enum { NFP_MAX_PROBES = 256, NFP_SCREEN_PROBES = 3 };

typedef struct nfp_inquiry {
    const nfp_pair *pair;
    nfp_input expected;      /* For reading out of order. */
    double largest;          /* In EXPECTED. */
    nfp_tensor loaded;       /* A copy of it, if it is small and was not in memory. */
    double largest_actual;   /* If that may be decoded. */
    nfp_format large_blocks; /* The carrier that the probes are cut for, if any. */
    nfp_scratch scratch;
    nfp_scratch kept; /* Holds the probes. */
    size_t probe_count;
    nfp_probe probes[NFP_MAX_PROBES]; /* Those with the most mismatches first. */
} nfp_inquiry;

typedef struct nfp_suspect {
    const nfp_fault *fault; /* NULL for none. */
    int variant;
} nfp_suspect;

typedef struct nfp_theory {
    nfp_tensor codes; /* Their description. */
    nfp_options options;
    bool has_source; /* EXPECTED is finer than the codes, rather than a decoding of such codes. */
    nfp_suspect layout, arithmetic;

    double factor; /* Of constant-factor. */
    double slack;  /* A relative error to overlook, where the order of f32 steps is unknown. */

    /* The evidence that a fault needs, if more than usual: of the mismatches, what share and how
     * many it must mend, in how many places, and what share of its changes must be right. */
    double least_share;
    uint64_t least_mended, least_places;
    double least_precision;
} nfp_theory;

/* A prediction under way. Each hook may change what the later steps take. */
typedef struct nfp_model {
    nfp_inquiry *inquiry;
    nfp_scratch *scratch;
    nfp_probe *probe;
    const nfp_theory *theory;
    size_t count;

    nfp_tensor source;
    nfp_options options;
    nfp_tensor codes;
    double *values;
} nfp_model;

typedef void nfp_hook(nfp_model *model, int variant);

/* What is known when a cause is put into words. */
typedef struct nfp_brief {
    const nfp_pair *pair;
    const nfp_theory *theory;
    double example; /* An element of ACTUAL that the fault accounts for. */
} nfp_brief;

struct nfp_fault {
    const char *id;
    const char *remedy;
    int variants;
    bool is_gross; /* Its errors dwarf rounding, so it shows even where rounding differs too. */

    /* Whether a variant can apply to `theory`, which it may adjust. NULL if all always can. */
    bool (*prepare)(nfp_theory *theory, nfp_inquiry *inquiry, int variant);
    nfp_hook *on_source, *on_codes, *on_values;

    /* Of a layout fault that moves elements: the index in EXPECTED of the one at `index`. */
    uint64_t (*origin)(const nfp_pair *pair, uint64_t index, int variant);
    void (*describe)(nfp_cause *cause, const nfp_brief *evidence, int variant);
};

/* Each ends with NULL. Of faults that fit equally well, the earlier is named. */
extern const nfp_fault *const nfp_layout_faults[];
extern const nfp_fault *const nfp_arithmetic_faults[];

/* Their rows. */
extern const nfp_fault nfp_nibble_order, nfp_split_halves, nfp_transposed, nfp_scale_layout_fault,
    nfp_scale_reciprocal, nfp_tie_rule, nfp_overflow_mode, nfp_flush_to_zero, nfp_double_rounding,
    nfp_truncation, nfp_constant_factor, nfp_scale_rule_fault, nfp_stray_scales, nfp_unwritten;

/* The variant of double-rounding whose format in between is that of the theory's codes. */
enum { NFP_BY_WAY_OF_THE_CODES };

/* Cuts ACTUAL into probes, which split no block of `carrier` if that is a format. */
nfp_tiling nfp_probe_tiling(const nfp_pair *pair, nfp_format carrier);

/* Leaves the values in the scratch, which it empties first. */
nfp_model nfp_predict(nfp_inquiry *inquiry, nfp_probe *probe, const nfp_theory *theory);

/* Flags where a prediction is not within the user's tolerance of ACTUAL. */
const uint8_t *nfp_model_misses(const nfp_model *model);

/* ---- For hooks ---- */

#define NFP_FINDING(cause, ...) snprintf((cause)->finding, sizeof(cause)->finding, __VA_ARGS__)

/* More than a few roundings to f32 add up to. */
#define NFP_F32_SLACK 0x1p-20

static inline const nfp_format_info *nfp_theory_format(const nfp_theory *theory)
{
    return nfp_format_describe(theory->codes.format);
}

static inline size_t nfp_screen_count(const nfp_inquiry *inquiry)
{
    return inquiry->probe_count < NFP_SCREEN_PROBES ? inquiry->probe_count : NFP_SCREEN_PROBES;
}

/* Doubles in the shape of the probe, as a tensor. */
nfp_tensor nfp_model_tensor(const nfp_model *model, double *values);

/* Whether the probe's memo already holds what this theory needs. If not, the caller fills it. */
bool nfp_probe_remembers(nfp_probe *probe, const nfp_theory *theory);

/* Makes the codes a copy that may be written, with whole bytes for each. */
nfp_view nfp_model_own_codes(nfp_model *model);

/* Sets the options' global scale for a tensor with this largest magnitude, if the codes have one.
 */
void nfp_model_calibrate(nfp_model *model, double largest);

/* A rounding on the way from the source to its code. */
typedef struct nfp_detour {
    nfp_format through; /* NFP_NO_FORMAT for none. */
    bool after_scaling;
    bool inverts_scale; /* It multiplies by a reciprocal where we divide, or the reverse. */
} nfp_detour;

/* Rounds the source anew under the scales of `scaled`. */
void nfp_model_round_under(nfp_model *model, const nfp_tensor *scaled, nfp_detour detour);

#endif
