/* Usage: agree KIND FIRST COUNT
 *
 * Gives the CPU and the GPU the same random requests, and fails unless both answer alike. */
#include "twins.h"

#include <inttypes.h>
#include <stdlib.h>

static const struct {
    const char *name;
    bool (*run)(void);
} kinds[] = {{"convert", convert_case},
             {"ties", tie_case},
             {"compare", compare_case},
             {"matmul", matmul_case}};

int main(int argc, char **argv)
{
    for (size_t kind = 0; argc == 4 && kind < NFP_COUNT_OF(kinds); kind++) {
        if (strcmp(argv[1], kinds[kind].name) != 0)
            continue;
        const uint64_t first = strtoull(argv[2], NULL, 10);
        const uint64_t count = strtoull(argv[3], NULL, 10);
        uint64_t accepted = 0;
        for (uint64_t number = first; number < first + count; number++) {
            begin_case(number);
            accepted += kinds[kind].run();
            end_case();
        }
        printf("%" PRIu64 " cases, %" PRIu64 " accepted, %" PRIu64 " failures\n", count, accepted,
               failures);
        return failures > 0 || accepted < count / 2;
    }
    fprintf(stderr, "usage: %s convert|ties|compare|matmul FIRST COUNT\n", argv[0]);
    return 2;
}
