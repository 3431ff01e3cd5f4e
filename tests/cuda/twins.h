/* Seeded tensors that have one copy on the host and one on the GPU. */
#ifndef NFP_TEST_TWINS_H
#define NFP_TEST_TWINS_H

#include <narrowfp/cuda.h>

#include "base/sizes.h"

typedef struct twins {
    nfp_tensor host;
    nfp_tensor gpu;
} twins;

/* A case depends on its number alone. Its twins last until it ends. */
void begin_case(uint64_t number);
void end_case(void);

uint64_t below(uint64_t limit);
bool one_in(uint64_t count);
#define ONE_OF(...) ((const int[]){__VA_ARGS__})[below(NFP_COUNT_OF(((const int[]){__VA_ARGS__})))]
nfp_format any_format(void);

/* Exponents lie within `spread` of `centre`. */
typedef struct flavour {
    int centre;
    int spread;
    bool has_specials;
    bool has_ties;
} flavour;

flavour any_flavour(void);

/* `like` with this format, and any of the layouts that the format has. */
nfp_tensor described(nfp_format format, const nfp_tensor *like);

/* Both copies hold the same random bytes, with guards around them. Some are misaligned. */
twins make_twins(nfp_tensor description);
twins twins_of_values(nfp_tensor description, flavour kind);

/* Copies the host's tensor to the GPU again. */
void send_twin(twins *pair);

/* These print what differs, and count it as a failure. */
void expect_same_bytes(const twins *pair);
bool expect_same_outcome(nfp_status on_host, const nfp_error *host_error, nfp_status on_gpu,
                         const nfp_error *gpu_error);
void expect(bool condition, const char *what);

/* Adds to what is printed if the case fails. */
void note_tensor(const char *name, const nfp_tensor *tensor);
void note_options(const nfp_options *options);

extern uint64_t failures;

/* Each runs one case, and returns whether both sides accepted it. */
bool convert_case(void);
bool tie_case(void);
bool compare_case(void);
bool matmul_case(void);

#endif
