/* The table of instructions, with the arithmetic of each. */
#ifndef NFP_MATMUL_UNITS_H
#define NFP_MATMUL_UNITS_H

#include <narrowfp/matmul.h>

#include "matmul/step.h"

typedef struct nfp_unit_row {
    nfp_instruction instruction;
    nfp_arithmetic arithmetic;
} nfp_unit_row;

/* Finds the first row that takes operands of formats `a` and `b`, or says what the unit takes. */
nfp_status nfp_unit_find(const nfp_unit_row **row, nfp_unit unit, nfp_format a, nfp_format b,
                         nfp_format accumulator, nfp_error *error);

#endif
