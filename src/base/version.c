#include "base/cpu.h"

const char *nfp_version(void)
{
    return NFP_VERSION;
}

const char *nfp_instruction_set(void)
{
    nfp_isa isa;
    (void)nfp_isa_choose(&isa, NULL);
    return nfp_isa_name(isa);
}
