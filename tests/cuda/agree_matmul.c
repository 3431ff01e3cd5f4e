#include "twins.h"

static const nfp_instruction *any_instruction(void)
{
    size_t count = 0;
    while (nfp_instruction_at(count))
        count++;
    return nfp_instruction_at(one_in(8) ? 0 : below(count));
}

static twins any_operand(const nfp_instruction *instruction, const nfp_tensor *shape, flavour kind)
{
    for (;;) {
        const nfp_format_info *info = nfp_format_describe(any_format());
        const bool scaled = info->scale == NFP_F32;
        if ((!scaled || one_in(6)) &&
            instruction->inputs >> (scaled ? info->element : info->format) & 1)
            return twins_of_values(described(info->format, shape), kind);
    }
}

/* One value, one for each row, or one for each 128 elements of each row. */
static twins any_scales(const nfp_tensor *operand)
{
    const uint64_t rows =
        operand->shape[operand->rank - 2] * (operand->rank > 2 ? operand->shape[0] : 1);
    const uint64_t spans = nfp_divide_up(operand->shape[operand->rank - 1], 128);
    const uint64_t kind = below(3);
    const nfp_tensor scales = {NFP_F32, 2, .shape = {kind > 0 ? rows : 1, kind > 1 ? spans : 1}};
    return twins_of_values(scales, (flavour){.spread = 3});
}

static nfp_matmul_options any_order(const nfp_instruction *instruction)
{
    nfp_matmul_options options = {instruction->unit, .accumulator = instruction->accumulator};
    if (instruction->step > 0 && one_in(3))
        options.promote_every = (uint64_t)instruction->step << below(3);
    if (instruction->step > 0 && one_in(4))
        options.split_k = 2 + below(3);
    if (one_in(8))
        options.rounding.rounding = (nfp_rounding)below(NFP_ROUND_STOCHASTIC + 1);
    return options;
}

bool matmul_case(void)
{
    const nfp_instruction *instruction = any_instruction();
    const uint64_t batch = one_in(6) ? 2 : 0, k = one_in(3) ? below(280) : below(70);
    const uint64_t m = one_in(8) ? 60 + below(10) : below(20),
                   n = one_in(8) ? 60 + below(10) : 1 + below(20);
    const nfp_tensor shapes[2][2] = {
        {{.rank = 2, .shape = {m, k}}, {.rank = 2, .shape = {n, k}}},
        {{.rank = 3, .shape = {batch, m, k}}, {.rank = 3, .shape = {batch, n, k}}}};
    flavour kind = any_flavour();
    kind.centre = ONE_OF(0, 0, 0, 0, -7, 5, -45, -66, 50, 63);
    const twins a = any_operand(instruction, &shapes[batch > 0][0], kind);
    const twins b = any_operand(instruction, &shapes[batch > 0 && one_in(2)][1], kind);

    nfp_tensor shape = {0};
    (void)nfp_matmul_shape(&shape, &a.host, &b.host, NULL);
    twins d = make_twins(
        described(ONE_OF(NFP_F32, NFP_F32, NFP_F32, NFP_F32, NFP_BF16, NFP_F64), &shape));
    kind.centre *= 2;
    const twins c =
        twins_of_values(described(ONE_OF(NFP_F32, NFP_F32, NFP_F64, NFP_BF16), &shape), kind);
    const twins a_scale = any_scales(&a.host), b_scale = any_scales(&b.host);

    nfp_matmul_options on_host = any_order(instruction), on_gpu = on_host;
    if (one_in(2))
        on_host.acc = &c.host, on_gpu.acc = &c.gpu;
    if (one_in(8))
        on_host.a_scale = &a_scale.host, on_gpu.a_scale = &a_scale.gpu;
    if (one_in(8))
        on_host.b_scale = &b_scale.host, on_gpu.b_scale = &b_scale.gpu;
    note_tensor(nfp_unit_name(instruction->unit), &d.gpu);
    note_tensor("A", &a.gpu);
    note_tensor("B", &b.gpu);

    nfp_error host_error = {0}, gpu_error = {0};
    const bool accepted = expect_same_outcome(
        nfp_matmul(&d.host, &a.host, &b.host, &on_host, &host_error), &host_error,
        nfp_cuda_matmul(&d.gpu, &a.gpu, &b.gpu, &on_gpu, NULL, &gpu_error), &gpu_error);
    if (accepted)
        expect_same_bytes(&d);
    return accepted;
}
