/* A lane's chain of calls as one number, which the CPU runtime can compare as it does lines.
 *
 * A place is a range of 32-bit numbers. The places inside it share its lower half, in order, and an
 * operation in the place itself takes a number in the upper half. */
#include "state.h"

#include <string.h>

/* A size of 0 stands for the whole range. */
static _Thread_local nfp_hip_place places[NFP_MAX_GROUP_LANES];

nfp_hip_place nfp_hip_enter_place(unsigned index, unsigned count)
{
    nfp_hip_place *current = &places[nfp_lane_in_group()];
    const nfp_hip_place outer = *current;
    const uint32_t size = count ? (outer.size ? outer.size : UINT32_MAX) / 2 / count : 0;
    if (size >= 2)
        *current = (nfp_hip_place){outer.start + index * size, size};
    return outer;
}

void nfp_hip_leave_place(nfp_hip_place outer)
{
    places[nfp_lane_in_group()] = outer;
}

nfp_site nfp_hip_placed_site(nfp_site site)
{
    const nfp_hip_place place = places[nfp_lane_in_group()];
    const uint32_t half = place.size / 2;
    if (half == 0)
        return site;
    return (nfp_site){.file = "<optimised code>", .line = place.start + half + site.line % half};
}

void nfp_hip_reset_places(uint64_t launch)
{
    static _Thread_local uint64_t latest;
    if (launch != latest)
        memset(places, 0, sizeof places);
    latest = launch;
}
