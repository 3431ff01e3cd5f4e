/* What the runtime shows to a debugger, through two symbols: `nfp_debug` and `nfp_debug_event`.
 * Its reader is gdb/narrowfp_gdb/lanes/cpu/runtime.py, which needs no debug information. */
#ifndef NFP_SIMT_DEBUG_H
#define NFP_SIMT_DEBUG_H

#include "simt/runtime.h"

/* Numbers the dispatch and sets `is_debugged`. Debugged dispatches run one at a time. */
void nfp_debug_begin_dispatch(nfp_dispatch *starting);
void nfp_debug_end_dispatch(const nfp_dispatch *ending);

void nfp_debug_add_worker(nfp_worker *added);
void nfp_debug_remove_worker(const nfp_worker *removed);

/* For a debugged dispatch: worker->lane is about to run. */
void nfp_debug_enter_lane(const nfp_worker *self);

/* For a debugged dispatch: stops the program while its lanes can still be seen. */
void nfp_debug_show_mistake(const char *text);

#endif
