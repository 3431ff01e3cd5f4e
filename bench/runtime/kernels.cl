// The reduction and the product of kernels.hip, for PoCL.
#define LANES 256
#define TILE 16

kernel void reduce(global float *sums, global const float *values, uint count)
{
    local float partial[LANES];
    const uint lane = get_local_id(0);
    partial[lane] = values[get_global_id(0)];
    for (uint step = LANES / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < step)
            partial[lane] += partial[lane + step];
    }
    if (lane == 0)
        sums[get_group_id(0)] = partial[0];
}

kernel void square(global float *product, global const float *matrix, uint size)
{
    local float left[TILE][TILE], right[TILE][TILE];
    const uint x = get_local_id(0), y = get_local_id(1);
    const uint row = get_global_id(1), column = get_global_id(0);
    float sum = 0;
    for (uint start = 0; start < size; start += TILE) {
        left[y][x] = matrix[row * size + start + x];
        right[y][x] = matrix[(start + y) * size + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    product[row * size + column] = sum;
}
