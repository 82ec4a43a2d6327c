#include "preload/runtime/validation.h"

#include "preload/runtime/recorder.h"
#include "preload/runtime/thread.h"

#include <signal.h>

void validation_trap_slowly(void)
{
    if (query_trap(this_thread->id) != 1)
        return;
    /* Without a debugger or a handler the signal ends the process. */
    recorder_flush();
    SYS(tgkill, SYS(getpid), SYS(gettid), SIGTRAP);
}
