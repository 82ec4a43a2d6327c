#include "preload/runtime/bindings.h"

#include "collector/base/lock.h"
#include "preload/loader/binding.h"
#include "preload/runtime/thread.h"

void *bindings_get(const char *name, const void *caller)
{
    enum { BINDINGS = 251 };
    static struct binding {
        const char *name;
        const void *caller;
        void *found;
    } bindings[BINDINGS];
    static struct lock lock;

    struct binding *slot = &bindings[((uintptr_t)caller ^ (uintptr_t)name) % BINDINGS];
    lock_take(&lock);
    struct binding binding = *slot;
    lock_release(&lock);
    if (binding.name == name && binding.caller == caller && binding.found)
        return binding.found;

    struct thread *thread = thread_enter();
    binding = (struct binding){name, caller, binding_find(name, caller)};
    if (thread)
        thread_leave(thread);
    lock_take(&lock);
    *slot = binding;
    lock_release(&lock);
    return binding.found;
}
