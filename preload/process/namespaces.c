#include "preload/process/namespaces.h"

#include "preload/loader/symbols.h"

#include <sched.h>

EXPORT int unshare(int flags)
{
    return (int)CALL_AS_ONLY_THREAD(REAL(unshare)(flags));
}

EXPORT int setns(int descriptor, int type)
{
    return (int)CALL_AS_ONLY_THREAD(REAL(setns)(descriptor, type));
}
