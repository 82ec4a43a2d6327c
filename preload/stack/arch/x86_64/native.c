#include "preload/stack/arch/x86_64/native.h"

#include "collector/base/heap.h"
#include "collector/base/pages.h"
#include "common/system.h"

#include <pthread.h>

/* A realigned frame takes the most: its address, the return address and the frame pointer. */
enum { MAX_LOADS_PER_FRAME = 3 };
/* A stack pointer further than this below the known part is taken to be on another stack. */
enum { MAX_REACH_BYTES = 64 << 20 };

extern void *__libc_stack_end;
static pthread_t first_thread;

void native_init(python_test *test)
{
    modules_init(test);
    if (SYS(gettid) == SYS(getpid))
        first_thread = pthread_self();
}

bool native_is_first_thread(void)
{
    return pthread_self() == first_thread;
}

bool native_stack_init(struct native_stack *stack, size_t depth)
{
    stack->window = depth + 1 + OWN_FRAME_ALLOWANCE;
    size_t frames = native_frame_limit(stack) + 1, steps = native_step_limit(stack);
    stack->frames = heap_alloc(frames * sizeof(struct native_frame) + steps * sizeof(struct step) +
                               frames * MAX_LOADS_PER_FRAME * sizeof(struct load));
    if (!stack->frames)
        return false;
    stack->steps = (struct step *)(stack->frames + frames);
    stack->loads = (struct load *)(stack->steps + steps);
    stack->frames[0].sp = UINTPTR_MAX;
    return true;
}

/* glibc puts a thread's descriptor at the top of its stack, also of one that the program supplies.
 * pthread_getattr_np would allocate and lock. */
void native_stack_adopt(struct native_stack *stack)
{
    stack->high = native_is_first_thread() ? (uintptr_t)__libc_stack_end : pthread_self();
    stack->low = page_of(stack->high - sizeof(uintptr_t));
    stack->floor = 0;
    stack->is_reusable = false;
}

/* Probes upwards: going down would make the kernel grow the first thread's stack. */
void native_stack_reach(struct native_stack *stack, uintptr_t sp)
{
    if (sp < stack->floor || stack->low - sp > MAX_REACH_BYTES)
        return;
    for (uintptr_t page = page_of(sp) + page_bytes(); page < stack->low; page += page_bytes()) {
        if (!page_is_readable(page)) {
            stack->floor = page;
            return;
        }
    }
    stack->low = page_of(sp);
}

void native_stack_prepare_slowly(struct native_stack *stack, uintptr_t sp, uint64_t epoch)
{
    if (epoch != stack->modules.epoch || epoch == UNLOAD_IN_PROGRESS)
        stack->is_reusable = false;
    modules_set_epoch(&stack->modules, epoch);
    if (sp < stack->low)
        native_stack_reach(stack, sp);
}
