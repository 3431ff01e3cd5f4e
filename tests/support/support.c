#include "support.h"

#include "base/random.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

uint64_t random_bits(void)
{
    static uint64_t seed;
    static uint64_t drawn;
    const char *chosen = drawn == 0 ? getenv("NARROWFP_TEST_SEED") : NULL;
    if (chosen)
        seed = strtoull(chosen, NULL, 0);
    return nfp_random64(seed, drawn++);
}

uint64_t random_below(uint64_t limit)
{
    return random_bits() % limit;
}

void random_fill(void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)random_bits();
}

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t whole_pages(size_t size)
{
    return (size + page_size() - 1) / page_size() * page_size();
}

void *guarded_allocate(size_t size)
{
    uint8_t *pages = mmap(NULL, whole_pages(size) + page_size(), PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(pages != MAP_FAILED);
    uint8_t *guard = pages + whole_pages(size);
    assert_int_equal(mprotect(guard, page_size(), PROT_NONE), 0);
    return guard - size;
}

void guarded_free(void *bytes, size_t size)
{
    munmap((uint8_t *)bytes + size - whole_pages(size), whole_pages(size) + page_size());
}

const char *shared_path(const char *name)
{
    enum { EXIT_SKIPPED = 77 };
    static char path[PATH_MAX];
    const char *folder = getenv("NARROWFP_SHARED");
    snprintf(path, sizeof path, "%s/%s", folder ? folder : "../shared", name);
    if (access(path, R_OK) != 0) {
        fprintf(stderr, "cannot read %s; NARROWFP_SHARED names the shared folder\n", path);
        exit(getenv("CI") ? EXIT_FAILURE : EXIT_SKIPPED);
    }
    return path;
}
