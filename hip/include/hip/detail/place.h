/* What narrowfp-hipcc adds around wave operations that have no mask, so that diverged lanes meet
 * where they would on a GPU. Each names the `index`th of its function's `count` places; a count of
 * 0 means that the code is not optimised, and the runtime can read the stack instead. */
#ifndef NARROWFP_HIP_PLACE_H
#define NARROWFP_HIP_PLACE_H

#include <hip/detail/hooks.h>

/* A last parameter that takes the file and line of the call. */
#define NFP_HIP_CALLER nfp_site site = narrowfp::hip::caller(NFP_UNOPTIMIZED)

namespace narrowfp::hip {

/* g++ gives the line of the call only for a built-in that is a whole default argument. */
inline nfp_site caller(bool is_unoptimized, const char *file = __builtin_FILE(),
                       int line = __builtin_LINE())
{
    return {file, uint32_t(line), is_unoptimized};
}

/* Lives as long as a call that leads to such an operation. */
class place {
public:
    place(unsigned index, unsigned count) : outer(nfp_hip_enter_place(index, count)) {}
    place(const place &) = delete;
    ~place() { nfp_hip_leave_place(outer); }

private:
    nfp_hip_place outer;
};

inline nfp_site placed(nfp_site site, unsigned long long mask)
{
    return mask == NFP_ACTIVE_LANES ? nfp_hip_placed_site(site) : site;
}

/* Ends a turn of a loop. */
inline void rejoin(unsigned index, unsigned count, NFP_HIP_CALLER)
{
    const place here(index, count);
    nfp_wave_exchange(nullptr, nullptr, NFP_ACTIVE_LANES, nfp_hip_placed_site(site));
}

struct rejoin_on_exit {
    unsigned index, count;
    ~rejoin_on_exit() { rejoin(index, count); }
};

} // namespace narrowfp::hip

#endif
