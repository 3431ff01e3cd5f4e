// A vote inside a function object, which is called by a name other than its own.
#include "check.h"

template <class Vote>
__device__ void diverge_and_join(Vote vote)
{
    if (threadIdx.x & 1)
        CHECK(vote() == 0xAAAAAAAA);
    CHECK(vote() == 0xFFFFFFFF);
}

// clang-format off
__global__ void kernel()
{
#if defined(OPERATOR)
    struct voter { __device__ auto operator()() const { return __ballot(1); } }; // OPERATOR
    diverge_and_join(voter());
#elif defined(NAMED)
    const auto vote = [] { return __ballot(1); }; // NAMED
    diverge_and_join(vote);
#else
    diverge_and_join([] { return __ballot(1); }); // UNNAMED
#endif
}
// clang-format on

int main()
{
    kernel<<<4, 32>>>();
    return verdict();
}
