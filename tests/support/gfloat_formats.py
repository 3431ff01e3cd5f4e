"""gfloat's description of each format and rounding mode that it shares with us."""

from gfloat import RoundMode, formats

GFLOAT = {
    "f32": formats.format_info_binary32,
    "bf16": formats.format_info_bfloat16,
    "f16": formats.format_info_binary16,
    "e4m3": formats.format_info_ocp_e4m3,
    "e5m2": formats.format_info_ocp_e5m2,
    "e2m3": formats.format_info_ocp_e2m3,
    "e3m2": formats.format_info_ocp_e3m2,
    "e2m1": formats.format_info_ocp_e2m1,
}
ROUND_MODES = {
    "nearest-even": RoundMode.TiesToEven,
    "nearest-away": RoundMode.TiesToAway,
    "zero": RoundMode.TowardZero,
    "up": RoundMode.TowardPositive,
    "down": RoundMode.TowardNegative,
}
