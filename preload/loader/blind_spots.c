/* Notes the libraries that are loaded in a way that binds their calls past our hooks. */
#include "common/space_kind.h"
#include "preload/loader/symbols.h"
#include "preload/process/process.h"
#include "preload/thread.h"

#include <dlfcn.h>

/* For dlopen_x86_64.S. */
typeof(dlopen) *notice_dlopen(const char *path, int flags);
typeof(dlmopen) *notice_dlmopen(Lmid_t scope, const char *path, int flags);

static void note_unseen(const char *path, int flags, const char *how)
{
    struct thread *thread = path && !(flags & RTLD_NOLOAD) ? thread_enter() : NULL;
    if (!thread)
        return;
    process_note(1 << KIND_HOST | 1 << KIND_MMAP,
                 "%q was opened %s, so its own calls of malloc, mmap and CUDA can pass us by. What "
                 "it allocates may be missing, and what it frees may show as still held.",
                 path, how);
    thread_leave(thread);
}

typeof(dlopen) *notice_dlopen(const char *path, int flags)
{
    if (flags & RTLD_DEEPBIND)
        note_unseen(path, flags, "with RTLD_DEEPBIND");
    return REAL(dlopen);
}

typeof(dlmopen) *notice_dlmopen(Lmid_t scope, const char *path, int flags)
{
    if (scope != LM_ID_BASE)
        note_unseen(path, flags, "in a namespace of its own");
    else
        notice_dlopen(path, flags);
    return REAL(dlmopen);
}
