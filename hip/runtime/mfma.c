/* An MFMA gathers its matrices from the lanes of a wave, and deals the result back to them. */
#include <hip/detail/mfma.h>
#include <narrowfp/matmul.h>

enum { WAVE = 64, LARGEST_SIDE = 32 };

typedef struct request {
    nfp_hip_mfma_lane *lane;
    nfp_error *error;
} request;

/* Lane n holds column n % side. The lanes of a column take its rows in turn, four at a time. */
static size_t place_in_d(size_t side, size_t lane, size_t element)
{
    const size_t row = (element / 4 * (WAVE / side) + lane / side) * 4 + element % 4;
    return row * side + lane % side;
}

static void multiply(void *const slots[NFP_MAX_WAVE_LANES], uint64_t lanes)
{
    if (lanes != NFP_ALL_LANES)
        return;
    const request *first = slots[0];
    const size_t side = first->lane->side;
    const size_t lanes_in_row = WAVE / side;
    uint64_t a_rows[WAVE];
    uint64_t b_rows[WAVE];
    float d_rows[LARGEST_SIDE * LARGEST_SIDE];

    /* Lane n holds piece n / side of row n % side, for A and for the transposed B alike. */
    for (size_t n = 0; n < WAVE; n++) {
        const nfp_hip_mfma_lane *lane = ((const request *)slots[n])->lane;
        a_rows[n % side * lanes_in_row + n / side] = lane->a;
        b_rows[n % side * lanes_in_row + n / side] = lane->b;
        for (size_t i = 0; i < side / lanes_in_row; i++)
            d_rows[place_in_d(side, n, i)] = lane->d[i];
    }

    const size_t k = lanes_in_row * 64 / (size_t)nfp_format_describe(first->lane->a_format)->bits;
    const nfp_tensor a = {first->lane->a_format, 2, {side, k}, .data = a_rows};
    const nfp_tensor b = {first->lane->b_format, 2, {side, k}, .data = b_rows};
    nfp_tensor d = {NFP_F32, 2, {side, side}, .data = d_rows};
    const nfp_matmul_options options = {.unit = NFP_UNIT_CDNA3, .acc = &d, .rounding.threads = 1};
    (void)nfp_matmul(&d, &a, &b, &options, first->error);

    for (size_t n = 0; n < WAVE; n++)
        for (size_t i = 0; i < side / lanes_in_row; i++)
            ((const request *)slots[n])->lane->d[i] = d_rows[place_in_d(side, n, i)];
}

void nfp_hip_mfma(nfp_hip_mfma_lane *lane, int modifiers, nfp_site site)
{
    if (modifiers != 0)
        nfp_lane_fail(NFP_FAULT_TRAP, "an MFMA's cbsz, abid and blgp must be 0 on the CPU", site);
    nfp_error error;
    error.status = NFP_OK;
    request mine = {lane, &error};
    if (nfp_wave_exchange(multiply, &mine, NFP_ALL_LANES, site) != NFP_ALL_LANES)
        nfp_lane_fail(NFP_FAULT_TRAP, "an MFMA needs all 64 lanes of a wave", site);
    if (error.status != NFP_OK)
        nfp_lane_fail(NFP_FAULT_TRAP, error.message, site);
}
