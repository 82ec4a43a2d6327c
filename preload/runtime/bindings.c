#include "preload/runtime/bindings.h"

#include "collector/frames/memo.h"
#include "preload/loader/binding.h"
#include "preload/runtime/thread.h"

/* A memo's entries, which never grow, since hooks still need them once tracking has stopped. */
enum { BINDING_BITS = 10 };
static struct memo_entry bindings[1 << BINDING_BITS];

void *bindings_get(const char *name, const void *caller)
{
    const struct memo_view view = {bindings, 64 - BINDING_BITS};
    uint64_t key = memo_mix(memo_mix(0, (uintptr_t)name), (uintptr_t)caller);
    void *found = (void *)memo_get(view, key);
    if (found)
        return found;
    struct thread *thread = thread_enter();
    found = binding_find(name, caller);
    if (thread)
        thread_leave(thread);
    if (found)
        memo_store(view, key, (uintptr_t)found, key);
    return found;
}
