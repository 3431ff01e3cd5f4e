/* Turning a lane's crash into its launch's error. */
#include "base/sizes.h"
#include "simt/schedule.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unwind.h>

static const struct {
    int number;
    nfp_fault fault;
    const char *what;
} crashes[] = {
    {SIGSEGV, NFP_FAULT_ADDRESS, "illegal memory access"},
    {SIGBUS, NFP_FAULT_ADDRESS, "illegal memory access"},
    {SIGFPE, NFP_FAULT_TRAP, "integer division by zero or overflow"},
    {SIGILL, NFP_FAULT_TRAP, "trap or illegal instruction"},
    {SIGTRAP, NFP_FAULT_TRAP, "trap"},
    {SIGABRT, NFP_FAULT_TRAP, "abort"},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned launches;
static struct sigaction programs_own[NFP_COUNT_OF(crashes)];

/* Keeps the frames from the one that the signal interrupted outward. */
static _Unwind_Reason_Code trace_frame(struct _Unwind_Context *frame, void *argument)
{
    nfp_mistake *mistake = argument;
    int is_interrupted;
    const uintptr_t address = _Unwind_GetIPInfo(frame, &is_interrupted);
    if (mistake->trace_length == 0 && !is_interrupted)
        return _URC_NO_REASON;
    if (address == 0 || mistake->trace_length == NFP_MAX_TRACE)
        return _URC_END_OF_STACK;
    /* A return address may belong to the next line. */
    mistake->trace[mistake->trace_length++] = (void *)(address - !is_interrupted);
    return _URC_NO_REASON;
}

static nfp_mistake describe(const nfp_worker *worker, size_t kind, const siginfo_t *info)
{
    nfp_fault fault = crashes[kind].fault;
    char what[128];
    if (fault == NFP_FAULT_ADDRESS && nfp_fiber_guards(worker->fiber, info->si_addr)) {
        fault = NFP_FAULT_STACK;
        snprintf(what, sizeof what, "stack overflow (a lane has %zu KiB; see NARROWFP_STACK_KIB)",
                 worker->dispatch->stack_bytes / 1024);
    } else if (fault == NFP_FAULT_ADDRESS &&
               nfp_fiber_guards(worker->signal_stack, info->si_addr)) {
        snprintf(what, sizeof what, "access to dynamic shared memory (the launch asked for none)");
    } else if (fault == NFP_FAULT_ADDRESS && info->si_code != SI_KERNEL) {
        snprintf(what, sizeof what, "%s (address 0x%zx)", crashes[kind].what,
                 (size_t)info->si_addr);
    } else {
        snprintf(what, sizeof what, "%s", crashes[kind].what);
    }
    return nfp_lane_mistake(worker, fault, what);
}

/* libc may have been holding a lock, such as stdout's, which nobody would ever release. */
static bool is_inside_libc(const nfp_mistake *mistake)
{
    Dl_info info;
    for (unsigned i = 0; i < mistake->trace_length; i++)
        if (dladdr(mistake->trace[i], &info) && strstr(info.dli_fname, "/libc.so"))
            return true;
    return false;
}

/* Does what would have been done had we set no handler. */
static void pass_on(size_t kind, siginfo_t *info, void *context)
{
    const struct sigaction *action = &programs_own[kind];
    const int number = crashes[kind].number;
    if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN) {
        sigaction(number, action, NULL);
        /* A faulting instruction raises its signal again, so that a core file shows it on top. */
        if (info->si_code <= 0 || number == SIGTRAP)
            raise(number);
    } else if (action->sa_flags & SA_SIGINFO) {
        action->sa_sigaction(number, info, context);
    } else {
        action->sa_handler(number);
    }
}

static void on_crash(int number, siginfo_t *info, void *context)
{
    size_t kind = 0;
    while (crashes[kind].number != number)
        kind++;
    nfp_worker *worker = nfp_self;
    const bool is_own_doing = info->si_code > 0 || info->si_code == SI_TKILL;
    if (worker && is_own_doing && !worker->has_failed) {
        worker->has_failed = true;
        nfp_mistake mistake = describe(worker, kind, info);
        _Unwind_Backtrace(trace_frame, &mistake);
        if (!nfp_mistakes_are_fatal() && !is_inside_libc(&mistake)) {
            nfp_record_mistake(worker->dispatch, worker->group, &mistake);
            nfp_abandon(worker);
        }
        nfp_print_mistake(&mistake);
    }
    pass_on(kind, info, context);
}

/* AddressSanitizer's own report knows only threads. */
static void after_asan_report(const char *report)
{
    (void)report;
    if (!nfp_self)
        return;
    nfp_mistake mistake =
        nfp_lane_mistake(nfp_self, NFP_FAULT_ADDRESS, "illegal access (see above)");
    mistake.trace[mistake.trace_length++] = (char *)__asan_get_report_pc() - 1;
    nfp_print_mistake(&mistake);
}

void nfp_crashes_catch(void)
{
    /* The handler may never return, so it must leave no signal blocked. */
    const struct sigaction ours = {.sa_sigaction = on_crash,
                                   .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    pthread_mutex_lock(&lock);
    if (launches++ == 0) {
        for (size_t kind = 0; kind < NFP_COUNT_OF(crashes); kind++)
            sigaction(crashes[kind].number, &ours, &programs_own[kind]);
        if (nfp_has_asan())
            __asan_set_error_report_callback(after_asan_report);
    }
    pthread_mutex_unlock(&lock);
}

void nfp_crashes_release(void)
{
    pthread_mutex_lock(&lock);
    if (--launches == 0)
        for (size_t kind = 0; kind < NFP_COUNT_OF(crashes); kind++)
            sigaction(crashes[kind].number, &programs_own[kind], NULL);
    pthread_mutex_unlock(&lock);
}

void nfp_block_all_but_crashes(void)
{
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t kind = 0; kind < NFP_COUNT_OF(crashes); kind++)
        sigdelset(&blocked, crashes[kind].number);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
}
