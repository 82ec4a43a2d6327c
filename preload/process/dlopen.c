/* Notes the libraries that are loaded in a way that binds their calls past our hooks. */
#include "common/space_kind.h"
#include "preload/loader/symbols.h"
#include "preload/runtime/notes.h"
#include "preload/runtime/thread.h"

#include <dlfcn.h>

/* The loader searches the run path of the module that the return address lies in. */
struct detour route_dlopen(const void *caller, const char *path, int flags);
struct detour route_dlmopen(const void *caller, Lmid_t scope, const char *path, int flags);
TRAMPOLINE(dlopen, route_dlopen);
TRAMPOLINE(dlmopen, route_dlmopen);

static void note_unseen(const char *path, int flags, const char *how)
{
    struct thread *thread = path && !(flags & RTLD_NOLOAD) ? thread_enter() : NULL;
    if (!thread)
        return;
    process_note(1 << KIND_HOST | 1 << KIND_MMAP | 1 << KIND_SHARED,
                 "%q was opened %s, so its own calls of malloc, mmap and CUDA can pass us by. What "
                 "it allocates may be missing, and what it frees may show as still held.",
                 path, how);
    thread_leave(thread);
}

struct detour route_dlopen(const void *caller, const char *path, int flags)
{
    (void)caller;
    if (flags & RTLD_DEEPBIND)
        note_unseen(path, flags, "with RTLD_DEEPBIND");
    return (struct detour){.forward = REAL(dlopen)};
}

struct detour route_dlmopen(const void *caller, Lmid_t scope, const char *path, int flags)
{
    if (scope != LM_ID_BASE)
        note_unseen(path, flags, "in a namespace of its own");
    else
        route_dlopen(caller, path, flags);
    return (struct detour){.forward = REAL(dlmopen)};
}
