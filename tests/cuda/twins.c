#include "twins.h"

#include "base/random.h"
#include "cuda/device.h"

#include <inttypes.h>
#include <stdlib.h>

enum { GUARD = 32, MOST_PRINTED = 12 };

uint64_t failures;

static struct {
    uint64_t number;
    uint64_t draws;
    nfp_gpu gpu;
    nfp_error error;
    char notes[2000];
    size_t buffer_count;
    void *buffers[NFP_GPU_MOST_BUFFERS];
} current;

static void require(nfp_status status)
{
    if (status != NFP_OK) {
        printf("case %" PRIu64 ": %s\n%s", current.number, current.error.message, current.notes);
        exit(2);
    }
}

void begin_case(uint64_t number)
{
    memset(&current, 0, sizeof current);
    current.number = number;
    require(nfp_gpu_open(&current.gpu, NULL, 0, NULL, &current.error));
}

void end_case(void)
{
    require(nfp_gpu_close(&current.gpu, NFP_OK));
    while (current.buffer_count > 0)
        free(current.buffers[--current.buffer_count]);
}

/* ---- Drawing ---- */

static uint64_t draw(void)
{
    return nfp_random64(nfp_random64(0, current.number), current.draws++);
}

uint64_t below(uint64_t limit)
{
    return draw() % limit;
}

bool one_in(uint64_t count)
{
    return below(count) == 0;
}

nfp_format any_format(void)
{
    for (;;) {
        const nfp_format format = (nfp_format)below(64);
        const nfp_format_info *info = nfp_format_describe(format);
        if (info && (info->kind != NFP_KIND_INTEGER || one_in(4)))
            return format;
    }
}

flavour any_flavour(void)
{
    return (flavour){ONE_OF(0, 0, 0, 0, -8, 7, -20, -70, 62, -130, 124),
                     ONE_OF(0, 2, 2, 6, 14, 140), one_in(4), one_in(2)};
}

static double value_of(flavour kind)
{
    if (kind.has_specials && one_in(100))
        return copysign(one_in(2) ? INFINITY : NAN, one_in(2) ? 1 : -1);
    const int bits = kind.has_ties ? ONE_OF(1, 2, 3, 4, 5, 8, 11) : 52;
    const double fraction = 1 + ldexp((double)(draw() >> (64 - bits)), -bits);
    const int exponent = kind.centre - kind.spread + (int)below(2 * (uint64_t)kind.spread + 1);
    return (one_in(2) ? 1 : -1) * (one_in(12) ? 0 : ldexp(fraction, exponent));
}

nfp_tensor described(nfp_format format, const nfp_tensor *like)
{
    const nfp_format_info *info = nfp_format_describe(format);
    nfp_tensor tensor = {format, like->rank, .unpacked = one_in(4)};
    memcpy(tensor.shape, like->shape, sizeof tensor.shape);
    if (info->kind == NFP_KIND_BLOCK) {
        tensor.column_blocks = like->rank > 1 && one_in(8);
        if (info->scale != NFP_F32 && one_in(2))
            tensor.scale_layout = (nfp_scale_layout)below(3);
    }
    if (format == NFP_NVFP4 && one_in(2)) {
        tensor.global_scale = ldexpf(1 + (float)below(1000) / 1000, ONE_OF(-3, 0, 4, -126, 125));
        tensor.global_divides = one_in(3);
    }
    return tensor;
}

/* ---- Twins ---- */

static nfp_tensor_size size_of(const nfp_tensor *tensor)
{
    nfp_tensor_size size;
    require(nfp_tensor_measure(&size, tensor, &current.error));
    return size;
}

static void *host_buffer(uint64_t size)
{
    return current.buffers[current.buffer_count++] = malloc(size + 1);
}

static void make_part(void **host, void **gpu, uint64_t size)
{
    uint8_t *bytes = host_buffer(size + 2 * GUARD);
    for (uint64_t i = 0; i < size + 2 * GUARD; i++)
        bytes[i] = (uint8_t)draw();
    *host = bytes + GUARD;
    const uint64_t offset = one_in(12) ? below(16) : 0;
    *gpu = (uint8_t *)nfp_gpu_take(&current.gpu, offset + size + 2 * GUARD) + offset + GUARD;
}

static void send_part(void *gpu, const void *host, uint64_t size)
{
    nfp_gpu_send(&current.gpu, (uint8_t *)gpu - GUARD, (const uint8_t *)host - GUARD,
                 size + 2 * GUARD);
}

void send_twin(twins *pair)
{
    const nfp_tensor_size size = size_of(&pair->host);
    send_part(pair->gpu.data, pair->host.data, size.data_bytes);
    send_part(pair->gpu.scales, pair->host.scales, size.scale_bytes);
    pair->gpu.global_scale = pair->host.global_scale;
    pair->gpu.global_divides = pair->host.global_divides;
}

twins make_twins(nfp_tensor description)
{
    const nfp_tensor_size size = size_of(&description);
    twins pair = {description, description};
    make_part(&pair.host.data, &pair.gpu.data, size.data_bytes);
    make_part(&pair.host.scales, &pair.gpu.scales, size.scale_bytes);
    send_twin(&pair);
    return pair;
}

/* A format that cannot take the values keeps its random bytes. */
twins twins_of_values(nfp_tensor description, flavour kind)
{
    twins pair = make_twins(description);
    const uint64_t count = size_of(&description).elements;
    double *values = calloc(count + 1, sizeof *values);
    for (uint64_t i = 0; i < count; i++)
        values[i] = i / 40 % 11 == 10 ? 0 : value_of(kind);
    nfp_tensor source = {NFP_F64, description.rank, .data = values};
    memcpy(source.shape, description.shape, sizeof source.shape);
    (void)nfp_convert(&pair.host, &source, NULL, NULL);
    free(values);
    send_twin(&pair);
    return pair;
}

/* ---- Checking ---- */

#define NOTE(...)                                                                                  \
    snprintf(current.notes + strlen(current.notes), sizeof current.notes - strlen(current.notes),  \
             __VA_ARGS__)

void note_tensor(const char *name, const nfp_tensor *tensor)
{
    NOTE("  %s: %s", name, nfp_format_name(tensor->format));
    for (uint32_t axis = 0; axis < tensor->rank; axis++)
        NOTE(" %" PRIu64, tensor->shape[axis]);
    NOTE(", layout %d, column_blocks %d, unpacked %d, global_scale %a, at %p\n",
         tensor->scale_layout, tensor->column_blocks, tensor->unpacked, tensor->global_scale,
         tensor->data);
}

void note_options(const nfp_options *options)
{
    NOTE("  rounding %d, overflow %d, scale_rule %d, like %s, global_scale %a\n", options->rounding,
         options->overflow, options->scale_rule,
         nfp_choice_name(NFP_CHOICE_PRODUCER, (int)options->like), options->global_scale);
}

void expect(bool condition, const char *what)
{
    if (!condition && failures++ < MOST_PRINTED)
        printf("case %" PRIu64 ": %s\n%s", current.number, what, current.notes);
}

static void expect_same_part(const char *part, const void *host, const void *gpu, uint64_t size)
{
    const uint8_t *wanted = (const uint8_t *)host - GUARD;
    uint8_t *got = malloc(size + 2 * GUARD);
    require(nfp_gpu_fetch(&current.gpu, got, (const uint8_t *)gpu - GUARD, size + 2 * GUARD));
    uint64_t at = 0;
    while (at < size + 2 * GUARD && got[at] == wanted[at])
        at++;
    if (at < size + 2 * GUARD) {
        NOTE("  byte %" PRId64 " is %#x on the GPU and %#x on the CPU\n", (int64_t)at - GUARD,
             got[at], wanted[at]);
        expect(false, part);
    }
    free(got);
}

void expect_same_bytes(const twins *pair)
{
    const nfp_tensor_size size = size_of(&pair->host);
    expect_same_part("the data differ", pair->host.data, pair->gpu.data, size.data_bytes);
    expect_same_part("the scales differ", pair->host.scales, pair->gpu.scales, size.scale_bytes);
    expect(pair->host.global_scale == pair->gpu.global_scale &&
               pair->host.global_divides == pair->gpu.global_divides,
           "the global scales differ");
}

bool expect_same_outcome(nfp_status on_host, const nfp_error *host_error, nfp_status on_gpu,
                         const nfp_error *gpu_error)
{
    if (on_host == NFP_OK && on_gpu == NFP_OK)
        return true;
    NOTE("  CPU: %.300s\n  GPU: %.300s\n", host_error->message, gpu_error->message);
    expect(on_host == on_gpu && strcmp(host_error->message, gpu_error->message) == 0,
           "the errors differ");
    return false;
}
