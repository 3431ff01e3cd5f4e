/* The names and sizes of types whose headers no package of ours ships. */
#include <stdint.h>

/* clang-format off */
#define ONE_BYTE(name) struct name { uint8_t data; };

namespace ml_dtypes::float8_internal {
template <class Derived> class float8_base { uint8_t rep_; };
#define FLOAT8(name) class name : public ::ml_dtypes::float8_internal::float8_base<name> {};
FLOAT8(float8_e3m4) FLOAT8(float8_e4m3) FLOAT8(float8_e4m3fn) FLOAT8(float8_e4m3fnuz)
FLOAT8(float8_e4m3b11fnuz) FLOAT8(float8_e5m2) FLOAT8(float8_e5m2fnuz) FLOAT8(float8_e8m0fnu)
}
namespace ml_dtypes::mxfloat_internal {
FLOAT8(float6_e2m3fn) FLOAT8(float6_e3m2fn) FLOAT8(float4_e2m1fn)
}
namespace ml_dtypes {
using namespace float8_internal;
using namespace mxfloat_internal;
}

namespace ck {
ONE_BYTE(f8_ocp_t) ONE_BYTE(bf8_ocp_t) ONE_BYTE(f8_fnuz_t) ONE_BYTE(bf8_fnuz_t)
ONE_BYTE(f4x2_pk_t) ONE_BYTE(e8m0_bexp_t)
template <int Words, int Kind> struct f6_pk_t { uint32_t data[Words]; };
using f6x16_pk_t = f6_pk_t<3, 0>;
using f6x32_pk_t = f6_pk_t<6, 0>;
using bf6x16_pk_t = f6_pk_t<3, 1>;
using bf6x32_pk_t = f6_pk_t<6, 1>;
using f8_t = f8_ocp_t;
using bf8_t = bf8_fnuz_t;
using bhalf_t = unsigned short;
using f4_t = unsigned char;
using f6_t = signed char;
using bf6_t = unsigned char;
}
namespace ck_tile {
ONE_BYTE(pk_float4_e2m1_t) ONE_BYTE(float8_e5m2_t)
struct bfloat16_t { uint16_t data; };
using fp8_t = signed char;
}

typedef struct nfp_bf16 { uint16_t bits; } nfp_bf16;
typedef uint16_t ggml_fp16_t;
typedef struct { uint16_t bits; } ggml_bf16_t;
typedef struct { uint8_t e; uint8_t qs[16]; } block_mxfp4;
typedef struct { uint8_t d[4]; uint8_t qs[32]; } block_nvfp4;
/* clang-format on */
