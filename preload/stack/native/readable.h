/* Asks the kernel whether memory can be read, with no descriptor and no signal. Any thread. */
#pragma once

#include "collector/base/pages.h"
#include "common/system.h"

#include <errno.h>
#include <stdbool.h>

static inline uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)PAGE_BYTES;
}

/* The kernel copies the new signal mask in before it rejects the meaningless operation. */
static inline bool page_is_readable(uintptr_t page)
{
    return page && SYS(rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) == -EINVAL;
}

static inline bool range_is_readable(uintptr_t start, size_t bytes)
{
    if (start + bytes < start)
        return false;
    for (uintptr_t page = page_of(start); page < start + bytes; page += PAGE_BYTES)
        if (!page_is_readable(page))
            return false;
    return true;
}
