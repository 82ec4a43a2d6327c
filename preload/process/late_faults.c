#include "preload/process/late_faults.h"

#include "common/system.h"
#include "preload/runtime/exit_report.h"
#include "preload/runtime/recorder.h"

#include <signal.h>

/* If the process is still there on returning, the fault happens again, and kills it. */
static void hold_back(int signal)
{
    recorder_wait_for_ending();
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

void late_faults_hold_back(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    struct process_status status = {0};
    /* Two threads are the caller and the collector. */
    if (!exit_report_is_wanted() || system_process_status(0, &status) != 0 || status.threads <= 2)
        return;
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        struct sigaction action;
        if (sigaction(faults[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaction(faults[i], &(struct sigaction){.sa_handler = hold_back}, NULL);
    }
}
