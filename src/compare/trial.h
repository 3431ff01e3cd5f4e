/* Trying a theory on the probes, and deciding whether the outcome is more than chance. */
#ifndef NFP_COMPARE_TRIAL_H
#define NFP_COMPARE_TRIAL_H

#include "compare/theory.h"

#include <math.h>

/* Counts of elements, against the probes' baseline. */
typedef struct nfp_outcome {
    uint64_t missed;  /* By the baseline. */
    uint64_t mended;  /* Of those, by the theory. */
    uint64_t places;  /* The runs of 32 elements in which it mends a mismatch. */
    uint64_t neared;  /* Of those, left with at most a quarter of their error. */
    uint64_t telling; /* Of the last, those that are not zero: many faults give zeros. */
    uint64_t spoiled; /* Changed by the theory, and wrong. */
    uint64_t left;    /* Missed by the theory. */
    double old_error; /* Sums of finite magnitudes. */
    double new_error;
    double example; /* An element that was mended. */
} nfp_outcome;

/* Whether `after` has at most a quarter of the error of `before`. */
static inline bool nfp_comes_near(double actual, double after, double before)
{
    return 4 * fabs(actual - after) < fabs(actual - before);
}

/* Makes the prediction of `theory` the baseline, or if it is NULL the reference. Returns how many
 * elements that misses, or UINT64_MAX if the theory cannot be applied. */
uint64_t nfp_set_baseline(nfp_inquiry *inquiry, const nfp_theory *theory);

/* Gives up on a theory as soon as it is hopeless. Its outcome is then never convincing. */
nfp_outcome nfp_try(nfp_inquiry *inquiry, const nfp_theory *theory);

/* Whether the theory reproduces the mismatches. */
bool nfp_is_convincing(const nfp_outcome *outcome, const nfp_theory *theory);

/* Whether it at least takes most of their error away. */
bool nfp_is_nearly_convincing(const nfp_outcome *outcome);

/* How much of the first probes a theory gets right, or right but for one factor. */
uint64_t nfp_resemblance(nfp_inquiry *inquiry, const nfp_theory *theory);

/* Forgets an error that only says that a theory makes no sense here, and says if there was any. */
bool nfp_theory_failed(nfp_inquiry *inquiry);

#endif
