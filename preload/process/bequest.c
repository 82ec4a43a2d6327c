#include "preload/process/bequest.h"

#include "collector/inlet/control.h"
#include "preload/runtime/thread.h"

static __thread struct estate *bequest;

void bequest_prepare(void)
{
    struct thread *thread = thread_enter();
    bequest = thread ? collector_make_estate() : NULL;
    if (thread)
        thread_leave(thread);
}

void bequest_drop(void)
{
    if (bequest)
        collector_drop_estate(bequest);
}

void bequest_accept(void)
{
    if (bequest)
        collector_inherit(bequest);
}
