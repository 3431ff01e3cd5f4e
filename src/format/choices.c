/* The names of the options' values, which the command line, Python and the debugger share. */
#include "base/error.h"
#include "base/listing.h"
#include "base/sizes.h"
#include "format/producer.h"

#include <string.h>
#include <strings.h>

/* In the order of each enum. */
static const struct {
    const char *noun;
    const char *names[8];
} choices[] = {
    [NFP_CHOICE_ROUNDING] = {"rounding",
                             {"default", "nearest-even", "nearest-away", "nearest-zero", "zero",
                              "up", "down", "stochastic"}},
    [NFP_CHOICE_OVERFLOW] = {"overflow mode", {"default", "saturate", "special"}},
    [NFP_CHOICE_SCALE_RULE] = {"scale rule", {"default", "floor", "even", "rceil", "ceil"}},
    [NFP_CHOICE_PRODUCER] = {"producer", {NULL}}, /* They have a table of their own. */
    [NFP_CHOICE_SCALE_LAYOUT] = {"scale layout", {"row-major", "nvidia", "amd"}},
};

const char *nfp_choice_name(nfp_choice choice, int value)
{
    if (choice == NFP_CHOICE_PRODUCER)
        return nfp_producer_name((nfp_producer)value);
    if ((size_t)choice >= NFP_COUNT_OF(choices) || (size_t)value >= NFP_COUNT_OF(choices[0].names))
        return NULL;
    return choices[choice].names[value];
}

nfp_status nfp_choice_parse(int *value, nfp_choice choice, const char *name, nfp_error *error)
{
    if ((size_t)choice >= NFP_COUNT_OF(choices))
        return nfp_fail(error, NFP_ERR_ARGUMENT, "%d is not an nfp_choice", (int)choice);

    nfp_listing list = {""};
    for (int each = 0; nfp_choice_name(choice, each); each++) {
        const char *known = nfp_choice_name(choice, each);
        if (strcasecmp(name, known) == 0) {
            *value = each;
            return NFP_OK;
        }
        if (strcmp(known, "default") != 0)
            nfp_append(&list, " ", known);
    }
    return nfp_fail(error, NFP_ERR_ARGUMENT, "unknown %s '%.64s'; expected one of %s",
                    choices[choice].noun, name, list.text);
}
