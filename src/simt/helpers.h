/* Threads that sleep between launches, since starting one takes longer than a small launch does. */
#ifndef NFP_SIMT_HELPERS_H
#define NFP_SIMT_HELPERS_H

/* Runs `task` on the calling thread, and on up to `helpers` others that wake before it returns
 * there. So `task` must take work until none is left. Returns when every run of it has. */
void nfp_run_with_helpers(void (*task)(void *), void *context, unsigned helpers);

#endif
