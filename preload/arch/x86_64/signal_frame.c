#include "preload/arch/x86_64/signal_frame.h"

#include "collector/base/pages.h"

#include <ucontext.h>

enum { SEARCHED_BYTES = 16 << 10, STACK_ALIGNMENT = 16, USER_CODE_SEGMENT = 0x33 };

/* The kernel pushes the context, and then the restorer as the handler's return address. */
bool signal_frame_mask(uintptr_t restorer, uint64_t *mask)
{
    uintptr_t start = ((uintptr_t)__builtin_frame_address(0) & -STACK_ALIGNMENT) + STACK_ALIGNMENT;
    for (uintptr_t at = start; restorer && at < start + SEARCHED_BYTES; at += STACK_ALIGNMENT) {
        if (at == page_of(at) && !page_is_readable(at))
            break;
        const ucontext_t *context = (const ucontext_t *)at;
        if (((const uintptr_t *)at)[-1] != restorer ||
            !range_is_readable(at, offsetof(ucontext_t, uc_sigmask) + sizeof *mask))
            continue;
        if (!context->uc_link &&
            (uint16_t)context->uc_mcontext.gregs[REG_CSGSFS] == USER_CODE_SEGMENT) {
            *mask = context->uc_sigmask.__val[0];
            return true;
        }
    }
    return false;
}
