/* NVTX is a header, so each module that uses it has its own copy. On its first call, that copy
 * opens the library that a variable names, and calls InitializeInjectionNvtx2 in it. */
#include "preload/nvtx/nvtx.h"

#include "preload/loader/symbols.h"
#include "preload/nvtx/ranges.h"
#include "preload/runtime/environment.h"
#include "preload/runtime/thread.h"

#include <unistd.h>

#define VARIABLE "NVTX_INJECTION64_PATH"
/* The loader knows a loaded library by its soname. In a child that has dropped the preload, a bare
 * name mostly finds nothing, where a path would load us. */
#define SONAME "libgpumemtrace.so"

_Atomic(enum nvtx_state) nvtx_state;

static bool names_us(const char *path)
{
    const char *slash = strrchr(path, '/');
    return strcmp(slash ? slash + 1 : path, SONAME) == 0;
}

static const char *named_tool(void)
{
    return environ ? environment_get(environ, VARIABLE) : NULL;
}

/* NVTX looks for a preloaded tool only while the variable is unset. */
static bool belongs_to_another_tool(void)
{
    const char *named = named_tool();
    return named ? !names_us(named) : !!symbol_first("InitializeInjectionNvtx2Preinject").address;
}

EXPORT int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    /* The loader may have bound a tool's call of its own function before we withdrew ours. */
    if (belongs_to_another_tool() && REAL(InitializeInjectionNvtx2))
        return REAL(InitializeInjectionNvtx2)(get_table);
    const NvtxExportTableCallbacks *callbacks = get_table ? get_table(NVTX_ETID_CALLBACKS) : NULL;
    if (!callbacks || callbacks->struct_size < sizeof *callbacks)
        return 0;
    nvtx_install_ranges(callbacks);
    nvtx_state = NVTX_ATTACHED;
    return 1;
}

__attribute__((constructor)) static void claim(void)
{
    struct thread *thread = thread_enter();
    if (!thread)
        return;
    if (belongs_to_another_tool()) {
        /* The owner's references to its own function must not be bound to ours. */
        symbol_withdraw("InitializeInjectionNvtx2");
    } else if (named_tool() || environment_put(VARIABLE "=" SONAME)) {
        enum nvtx_state unset = NVTX_FOREIGN;
        atomic_compare_exchange_strong(&nvtx_state, &unset, NVTX_READY);
    }
    thread_leave(thread);
}
