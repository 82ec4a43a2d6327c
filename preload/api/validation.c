#include "preload/api/validation.h"

#include "collector/intervals/sessions.h"
#include "preload/thread.h"

#include <signal.h>

_Atomic uint32_t validation_wanted, validation_trap_wanted;

void validation_review(struct collector *collector)
{
    bool validates = false, traps = false;
    sessions_for_each (session, collector) {
        validates |= !(*session)->is_closed && (*session)->request.is_debugging;
        traps |= !(*session)->is_closed && (*session)->awaits_trap;
    }
    validation_wanted = validates ? fork_generation : 0;
    validation_trap_wanted = traps ? fork_generation : 0;
}

static void take_trap(struct collector *collector, void *is_due)
{
    *(bool *)is_due = sessions_take_trap(collector, this_thread->id);
    validation_review(collector);
}

void validation_trap_slowly(void)
{
    bool is_due = false;
    if (!process_query(take_trap, &is_due) || !is_due)
        return;
    /* Without a debugger or a handler the signal ends the process. */
    process_flush();
    SYS(tgkill, SYS(getpid), SYS(gettid), SIGTRAP);
}
