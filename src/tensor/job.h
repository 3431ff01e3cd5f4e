/* One conversion, cut into tiles that threads can take in any order.
 *
 * A tile holds whole blocks of the target. Two workers give the same bits: one runs the kernels,
 * and the other goes element by element, for the formats and values that f32 cannot hold. */
#ifndef NFP_TENSOR_JOB_H
#define NFP_TENSOR_JOB_H

#include "kernel/kernel.h"
#include "tensor/view.h"

enum {
    NFP_RUN = 4096, /* The most elements, or scales, that are in a buffer at a time. */
    NFP_TILE_WIDTH = 16 * NFP_RUN, /* Unless a block is wider. */
};

typedef struct nfp_job {
    nfp_view to;
    nfp_view from;
    bool repacks;            /* Nothing is rounded, and there is no quantizer. */
    nfp_quantizer quantizer; /* For a target without blocks, only its encoder is set. */
    nfp_encoder floats;      /* For what is decoded on the way. */
    const nfp_kernels *kernels;
    bool streaming;
    uint64_t first_index;
    uint64_t row_stride;

    /* What each of the source's one-byte scale codes multiplies by: see nfp_scaling's `picks`. */
    bool has_scale_table;
    float scale_table[256];
} nfp_job;

/* Checks a request and settles its options. It follows neither tensor's pointers. */
nfp_status nfp_job_plan(nfp_job *job, const nfp_tensor *to, const nfp_tensor *from,
                        const nfp_options *options, nfp_error *error);

/* Fails, because the element at `index` is a NaN that the target cannot hold. */
nfp_status nfp_job_refuse_nan(const nfp_job *job, uint64_t index, nfp_error *error);

/* Gives the target its global scale, if it has one. */
void nfp_job_finish(const nfp_job *job, nfp_tensor *to, const nfp_tensor *from);

typedef struct nfp_tile {
    uint64_t row, rows;
    uint64_t column, columns;
} nfp_tile;

static inline uint64_t nfp_job_index(const nfp_job *job, uint64_t row, uint64_t column)
{
    return job->first_index + row * job->row_stride + column;
}

/* Whether each of the target's blocks has a scale to be chosen and stored. */
static inline bool nfp_job_chooses_scales(const nfp_job *job)
{
    return job->to.matrix_slots != 0;
}

typedef struct nfp_worker {
    /* Returns false only if the tile held no NaN. */
    bool (*convert)(const nfp_job *job, nfp_tile tile);
    double (*largest_finite)(const nfp_job *job, nfp_tile tile);
} nfp_worker;

extern const nfp_worker nfp_kernel_worker, nfp_element_worker;

/* Fills in the scale table, if the source can have one. */
void nfp_job_tabulate_scales(nfp_job *job);

/* Carries codes and scales over, if `to` can hold those of `from` without loss. */
bool nfp_can_repack(const nfp_view *to, const nfp_view *from);
nfp_status nfp_repack(const nfp_view *to, const nfp_view *from, nfp_error *error);

#endif
