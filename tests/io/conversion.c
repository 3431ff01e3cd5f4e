/* Converting files in pieces, threads and processes gives what converting in memory does. */
#include "tensors.h"

#include <narrowfp/io.h>

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[] = "/tmp/narrowfp-conversion-XXXXXX";

/* Plans anew, as another process would, and writes one part. Past the last, it finishes. */
static nfp_status do_part(const char *from, const char *to, const nfp_conversion_options *options,
                          size_t part, nfp_error *error)
{
    nfp_file *file = NULL;
    nfp_conversion *conversion = NULL;
    nfp_status status = nfp_file_open(&file, from, NULL, error);
    if (status == NFP_OK)
        status = nfp_conversion_plan(&conversion, to, file, options, error);
    if (status == NFP_OK)
        status = part < nfp_conversion_parts(conversion)
                     ? nfp_conversion_write(conversion, part, error)
                     : nfp_conversion_finish(conversion, error);
    nfp_conversion_close(conversion);
    nfp_file_close(file);
    return status;
}

static void assert_holds(const char *path, const nfp_tensor *expected)
{
    nfp_file *file;
    nfp_tensor got;
    assert_ok(nfp_file_open(&file, path, NULL, &error));
    assert_ok(nfp_entry_read(&got, nfp_file_entry(file, 0), &error));
    const nfp_tensor_size size = size_of(expected);
    assert_int_equal(got.format, expected->format);
    assert_true(got.global_scale == expected->global_scale);
    assert_int_equal(got.global_divides, expected->global_divides);
    if (memcmp(got.data, expected->data, size.data_bytes) != 0 ||
        (got.scales && memcmp(got.scales, expected->scales, size.scale_bytes) != 0))
        fail_msg("%s differs in %s", nfp_format_name(got.format), path);
    nfp_tensor_free(&got);
    nfp_file_close(file);
}

static nfp_tensor converted(const nfp_tensor *source, nfp_format to, const nfp_options *options)
{
    nfp_tensor result = {.format = to, .rank = source->rank};
    memcpy(result.shape, source->shape, sizeof result.shape);
    assert_ok(nfp_tensor_allocate(&result, &error));
    assert_ok(nfp_convert(&result, source, options, &error));
    return result;
}

static void check(const nfp_tensor *source, nfp_format to, nfp_options options)
{
    const nfp_format scale = nfp_format_describe(to)->scale;
    const nfp_conversion_options wanted = {
        .to = to,
        .scale_layout = scale && scale != NFP_F32 ? (nfp_scale_layout)random_below(3) : 0,
        .options = &options,
    };
    assert_ok(nfp_save("in.safetensors", (const char *[]){"w"}, source, 1, &error));
    assert_ok(do_part("in.safetensors", "out.safetensors", &wanted, 0, &error));
    nfp_tensor expected = converted(source, to, &options);
    assert_holds("out.safetensors", &expected);
    nfp_tensor_free(&expected);
}

TEST(every_target_from_plain_and_block_sources)
{
    static const nfp_format sources[] = {NFP_BF16, NFP_MXFP8, NFP_NVFP4, NFP_FP8_BLOCK};
    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
        nfp_tensor source = filled((nfp_tensor){sources[i], 2, .shape = {530, 291}});
        for (nfp_format to = nfp_format_next(0); to; to = nfp_format_next(to)) {
            const nfp_options options = {
                .rounding = random_below(3) ? NFP_ROUND_DEFAULT : NFP_ROUND_STOCHASTIC, .seed = 7};
            if (nfp_format_describe(to)->kind != NFP_KIND_INTEGER)
                check(&source, to, options);
        }
        nfp_tensor_free(&source);
    }
}

TEST(threads_share_a_global_scale)
{
    nfp_tensor source = filled((nfp_tensor){NFP_BF16, 3, .shape = {3, 700, 640}});
    check(&source, NFP_NVFP4, (nfp_options){.threads = 3});
    check(&source, NFP_NVFP4, (nfp_options){.like = NFP_LIKE_TRANSFORMER_ENGINE, .threads = 2});
    check(&source, NFP_FP8_TENSOR, (nfp_options){.like = NFP_LIKE_TORCHAO});
    nfp_tensor_free(&source);
}

TEST(a_row_longer_than_a_piece_has_one_scale)
{
    nfp_tensor tiles = filled((nfp_tensor){NFP_FP8_BLOCK, 2, .shape = {130, 16999}});
    check(&tiles, NFP_FP8_ROW, (nfp_options){0});
    nfp_tensor_free(&tiles);
    nfp_tensor row = filled((nfp_tensor){NFP_BF16, 2, .shape = {1, (1 << 21) + 5}});
    check(&row, NFP_FP8_ROW, (nfp_options){.rounding = NFP_ROUND_STOCHASTIC});
    nfp_tensor_free(&row);
}

static bool die(void *context, uint64_t done, uint64_t total)
{
    (void)context;
    return done >= total || raise(SIGKILL) == 0;
}

static bool stop(void *context, uint64_t done, uint64_t total)
{
    *(bool *)context = done <= total;
    return false;
}

TEST(processes_share_a_folder_and_outlive_a_kill)
{
    enum { SHARDS = 3, KILLED = 1 };
    nfp_tensor source = filled((nfp_tensor){NFP_F32, 2, .shape = {600, 512}});
    char path[64];
    assert_int_equal(mkdir("model", 0777), 0);
    for (int i = 0; i < SHARDS; i++) {
        snprintf(path, sizeof path, "model/%d.safetensors", i);
        assert_ok(
            nfp_save(path, (const char *[]){(char[]){(char)('a' + i), 0}}, &source, 1, &error));
    }
    nfp_conversion_options wanted = {.to = NFP_NVFP4};
    for (size_t part = 0; part < SHARDS; part++) {
        if (fork() == 0) {
            wanted.progress = part == KILLED ? die : NULL;
            _exit((int)do_part("model", "out", &wanted, part, NULL));
        }
    }
    int kills = 0;
    for (int status; wait(&status) > 0; kills += WIFSIGNALED(status))
        assert_true(status == 0 || WIFSIGNALED(status));
    assert_int_equal(kills, 1);
    assert_refused(do_part("model", "out", &wanted, SHARDS, &error), NFP_ERR_ARGUMENT,
                   "1.safetensors has not been written");

    bool was_asked = false;
    const nfp_conversion_options stopped = {
        .to = NFP_NVFP4, .progress = stop, .context = &was_asked};
    assert_refused(do_part("model", "out", &stopped, KILLED, &error), NFP_ERR_SYSTEM,
                   "interrupted");
    assert_true(was_asked);

    assert_ok(do_part("model", "out", &wanted, KILLED, &error));
    assert_ok(do_part("model", "out", &wanted, SHARDS, &error));
    nfp_tensor expected = converted(&source, NFP_NVFP4, NULL);
    for (int i = 0; i < SHARDS; i++) {
        snprintf(path, sizeof path, "out:%c", 'a' + i);
        assert_holds(path, &expected);
    }
    nfp_tensor_free(&expected);
    nfp_tensor_free(&source);
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
}

int main(void)
{
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_target_from_plain_and_block_sources),
        cmocka_unit_test(threads_share_a_global_scale),
        cmocka_unit_test(a_row_longer_than_a_piece_has_one_scale),
        cmocka_unit_test(processes_share_a_folder_and_outlive_a_kill),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    nftw(folder, remove_one, 4, FTW_DEPTH | FTW_PHYS);
    return failures;
}
