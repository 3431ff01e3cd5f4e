/* Part of float16_types.h: the intrinsics that convert, reinterpret, pair and load. */

/* clang-format off */
#define NFP_CONVERSION(to, name, from, rounding)                                                   \
    inline to name(from value) { return nfp_narrow::convert<to>(value, NFP_ROUND_##rounding); }
#define NFP_IN_EACH_ROUNDING(to, before, after, from)                                              \
    NFP_CONVERSION(to, NFP_NAME(before, after##_rn), from, NEAREST_EVEN)                           \
    NFP_CONVERSION(to, NFP_NAME(before, after##_rz), from, ZERO)                                   \
    NFP_CONVERSION(to, NFP_NAME(before, after##_rd), from, DOWN)                                   \
    NFP_CONVERSION(to, NFP_NAME(before, after##_ru), from, UP)
#define NFP_INTEGER(name, integer)                                                                 \
    NFP_IN_EACH_ROUNDING(NFP_ONE, __##name##2, , integer)                                          \
    NFP_IN_EACH_ROUNDING(integer, __, 2##name, NFP_ONE)
#define NFP_REINTERPRETATION(name, integer)                                                        \
    inline integer NFP_NAME(__, _as_##name)(NFP_ONE a) { return nfp_narrow::bits_as<integer>(a); } \
    inline NFP_ONE NFP_NAME(__##name##_as_, )(integer a) { return nfp_narrow::bits_as<NFP_ONE>(a); }
#define NFP_LOAD(name)                                                                             \
    inline NFP_ONE name(const NFP_ONE *address) { return *address; }                               \
    inline NFP_TWO name(const NFP_TWO *address) { return *address; }

NFP_CONVERSION(float, NFP_NAME(__, 2float), NFP_ONE, NEAREST_EVEN)
NFP_CONVERSION(NFP_ONE, NFP_NAME(__float2, ), float, NEAREST_EVEN)
NFP_CONVERSION(NFP_ONE, NFP_NAME(__double2, ), double, NEAREST_EVEN)
NFP_IN_EACH_ROUNDING(NFP_ONE, __float2, , float)
NFP_INTEGER(short, short)
NFP_INTEGER(ushort, unsigned short)
NFP_INTEGER(int, int)
NFP_INTEGER(uint, unsigned int)
NFP_INTEGER(ll, long long)
NFP_INTEGER(ull, unsigned long long)
NFP_REINTERPRETATION(short, short)
NFP_REINTERPRETATION(ushort, unsigned short)
NFP_LOAD(__ldg)
NFP_LOAD(__ldca)
NFP_LOAD(__ldcg)
NFP_LOAD(__ldcs)

inline NFP_TWO NFP_NAME(make_, 2)(NFP_ONE low, NFP_ONE high) { return {low, high}; }
inline NFP_TWO NFP_NAME(__halves2, 2)(NFP_ONE low, NFP_ONE high) { return {low, high}; }
inline NFP_ONE NFP_NAME(__low2, )(NFP_TWO a) { return a.x; }
inline NFP_ONE NFP_NAME(__high2, )(NFP_TWO a) { return a.y; }
inline NFP_TWO NFP_NAME(__low2, 2)(NFP_TWO a) { return {a.x, a.x}; }
inline NFP_TWO NFP_NAME(__high2, 2)(NFP_TWO a) { return {a.y, a.y}; }
inline NFP_TWO NFP_NAME(__lows2, 2)(NFP_TWO a, NFP_TWO b) { return {a.x, b.x}; }
inline NFP_TWO NFP_NAME(__highs2, 2)(NFP_TWO a, NFP_TWO b) { return {a.y, b.y}; }
inline NFP_TWO __lowhigh2highlow(NFP_TWO a) { return {a.y, a.x}; }
inline float __low2float(NFP_TWO a) { return NFP_NAME(__, 2float)(a.x); }
inline float __high2float(NFP_TWO a) { return NFP_NAME(__, 2float)(a.y); }
inline float2 NFP_NAME(__, 22float2)(NFP_TWO a) { return a.operator float2(); }

inline NFP_TWO NFP_NAME(__floats2, 2_rn)(float low, float high)
{
    return {NFP_NAME(__float2, )(low), NFP_NAME(__float2, )(high)};
}
inline NFP_TWO NFP_NAME(__float2, 2_rn)(float a) { return NFP_NAME(__floats2, 2_rn)(a, a); }
inline NFP_TWO NFP_NAME(__float22, 2_rn)(float2 a) { return NFP_NAME(__floats2, 2_rn)(a.x, a.y); }
/* clang-format on */

#undef NFP_CONVERSION
#undef NFP_IN_EACH_ROUNDING
#undef NFP_INTEGER
#undef NFP_REINTERPRETATION
#undef NFP_LOAD
