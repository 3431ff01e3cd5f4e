/* An H100's conversions from f32. Its tables give runs of inputs that share a result. This checks
 * both ends of each run or, with the argument "all", all 2^32 inputs. */
#include "support.h"

#include <narrowfp/scalar.h>
#include <narrowfp/tensor.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 1 << 12, EDGE = 3 };

static bool takes_all;

typedef struct batch {
    nfp_format format;
    size_t count;
    uint32_t inputs[BATCH];
    uint16_t expected[BATCH];
} batch;

static void check_batch(batch *pending, nfp_producer like)
{
    uint16_t codes[BATCH];
    uint8_t bytes[BATCH];
    const bool narrow = nfp_format_describe(pending->format)->bits == 8;
    assert_ok(nfp_cast(narrow ? (void *)bytes : codes, pending->format, pending->inputs, NFP_F32,
                       pending->count, &(nfp_options){.like = like}, &error));
    for (size_t i = 0; narrow && i < pending->count; i++)
        codes[i] = bytes[i];
    if (memcmp(codes, pending->expected, pending->count * sizeof *codes) == 0)
        return;

    /* The GPU has one code for every NaN, which only the preset promises. */
    for (size_t i = 0; i < pending->count; i++)
        if (codes[i] != pending->expected[i] &&
            (like || nfp_ulp_distance(pending->format, codes[i], pending->expected[i]) != 0 ||
             nfp_classify(pending->format, codes[i]) != NFP_CLASS_NAN))
            fail_msg("f32 %#" PRIx32 " to %s: %#x, not %#x", pending->inputs[i],
                     nfp_format_name(pending->format), codes[i], pending->expected[i]);
}

static void flush(batch *pending)
{
    check_batch(pending, NFP_LIKE_DEFAULT);
    if (!takes_all)
        check_batch(pending, NFP_LIKE_CUDA);
    pending->count = 0;
}

static void add_inputs(batch *pending, uint64_t first, uint64_t end, uint16_t code)
{
    while (first < end) {
        const size_t start = pending->count;
        const size_t count = end - first < BATCH - start ? end - first : BATCH - start;
        for (size_t i = 0; i < count; i++) {
            pending->inputs[start + i] = (uint32_t)(first + i);
            pending->expected[start + i] = code;
        }
        first += count;
        pending->count += count;
        if (pending->count == BATCH)
            flush(pending);
    }
}

static void add_run(batch *pending, uint64_t first, uint64_t end, uint16_t code)
{
    if (takes_all || end - first < 2 * EDGE) {
        add_inputs(pending, first, end, code);
    } else {
        add_inputs(pending, first, first + EDGE, code);
        add_inputs(pending, end - EDGE, end, code);
    }
}

static void check_table(nfp_format format)
{
    char name[64];
    snprintf(name, sizeof name, "hardware/h100/cvt_f32_to_%s.txt", nfp_format_name(format));
    FILE *table = fopen(shared_path(name), "r");
    assert_non_null(table);

    batch pending = {.format = format};
    uint64_t first = 0;
    uint64_t next;
    uint16_t code = 0;
    uint16_t next_code;
    int runs = 0;
    for (; fscanf(table, "%" SCNx64 " %" SCNx16, &next, &next_code) == 2; runs++) {
        add_run(&pending, first, next, code);
        first = next;
        code = next_code;
    }
    assert_true(feof(table) && runs > 200);
    fclose(table);
    add_run(&pending, first, UINT64_C(1) << 32, code);
    flush(&pending);
}

TEST(casts_agree_with_an_h100)
{
    for (nfp_format format = NFP_BF16; format <= NFP_E5M2; format++)
        check_table(format);
}

int main(int argc, char **argv)
{
    takes_all = argc > 1 && strcmp(argv[1], "all") == 0;
    const char *wanted = getenv("NARROWFP_ISA");
    if (takes_all && wanted && strcmp(wanted, nfp_instruction_set()) != 0) {
        printf("This processor lacks %s.\n", wanted);
        return EXIT_SUCCESS;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(casts_agree_with_an_h100)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
