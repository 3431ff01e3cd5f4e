/* A kernel in plain C: the softmax of each row of a matrix, with one workgroup for a row.
 *
 *     cc -O2 softmax.c -lnarrowfp-simt -lm */
#include <narrowfp/simt.h>

#include <math.h>
#include <stdio.h>

enum { ROWS = 4, COLUMNS = 1000, LANES = 128 };

static float add(float a, float b)
{
    return a + b;
}

/* Combines every lane's value: within each wave by shuffles, then through shared memory. */
static float across_group(float (*combine)(float, float), float value)
{
    NFP_SHARED float of_wave[LANES / 32];
    for (int step = 1; step < warpSize; step *= 2)
        value = combine(value, nfp_wave_shuffle(value, nfp_lane_in_wave() ^ step, NFP_ALL_LANES));
    if (nfp_lane_in_wave() == 0)
        of_wave[threadIdx.x / warpSize] = value;
    nfp_barrier();
    value = of_wave[0];
    for (int wave = 1; wave < LANES / warpSize; wave++)
        value = combine(value, of_wave[wave]);
    nfp_barrier(); /* The next call overwrites of_wave. */
    return value;
}

NFP_KERNEL(softmax, (float *, matrix), (unsigned, columns))
{
    float *row = matrix + (size_t)blockIdx.x * columns;
    float largest = -INFINITY, sum = 0;
    for (unsigned column = threadIdx.x; column < columns; column += LANES)
        largest = fmaxf(largest, row[column]);
    largest = across_group(fmaxf, largest);
    for (unsigned column = threadIdx.x; column < columns; column += LANES)
        sum += row[column] = expf(row[column] - largest);
    sum = across_group(add, sum);
    for (unsigned column = threadIdx.x; column < columns; column += LANES)
        row[column] /= sum;
}

int main(void)
{
    static float matrix[ROWS][COLUMNS];
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            matrix[row][column] = (float)(column * (row + 1)) / 64;

    nfp_error error;
    const nfp_launch launch = {.grid.x = ROWS, .group.x = LANES};
    if (launch_softmax(&launch, (float *)matrix, COLUMNS, &error) != NFP_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    for (int row = 0; row < ROWS; row++)
        printf("row %d ends with %.6f\n", row, matrix[row][COLUMNS - 1]);
    return 0;
}
