#include "preload/host/allocator.h"

#include "preload/host/operator_new.h"
#include "preload/loader/symbols.h"
#include "preload/runtime/life.h"
#include "preload/runtime/notes.h"

struct allocator allocator;
__thread struct new_call new_call;

static struct {
    uintptr_t start, end;
} code;

void allocator_find(void)
{
    struct definition next_malloc = symbol_next("malloc");
    /* A module's code lies between its start and its dynamic section. */
    if (!symbol_in(next_malloc.module, "gnu_get_libc_version"))
        code = (typeof(code)){next_malloc.module->l_addr, (uintptr_t)next_malloc.module->l_ld};
        /* free comes last, and says that the rest are there. */
#define X(name)                                \
    atomic_signal_fence(memory_order_seq_cst); \
    allocator.name = symbol_next(#name).address;
    ALLOCATOR_FUNCTIONS(X)
#undef X
}

bool allocator_contains(const void *address)
{
    return (uintptr_t)address - code.start < code.end - code.start;
}

/* The module whose malloc the program calls, if that is not ours. */
static const struct link_map *displacing_module(void)
{
    const struct link_map *first = symbol_first("malloc").module;
    return first == symbol_own_module() ? NULL : first;
}

void host_init(void)
{
    allocator_find();
    operator_new_init();
    sampler_init(&settings);
    const struct link_map *displacing = displacing_module();
    if (displacing && *displacing->l_name)
        code = (typeof(code)){displacing->l_addr, (uintptr_t)displacing->l_ld};
}

void host_note_blind_spots(void)
{
    const struct link_map *displacing = displacing_module();
    if (!displacing || settings.host == HOST_OFF)
        return;
    if (*displacing->l_name)
        process_note(1 << KIND_HOST,
                     "Host allocations go to %q without passing us. Put libgpumemtrace.so first in "
                     "LD_PRELOAD to see them.",
                     displacing->l_name);
    else
        process_note(1 << KIND_HOST, "The program has a malloc of its own, which we cannot see. "
                                     "What that takes from the system is counted under mmap.");
}
