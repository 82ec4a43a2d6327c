#include "report/analysis/pools.h"

#include "common/pool_names.h"
#include "report/analysis/roles.h"
#include "report/base/words.h"

#include <string.h>

static const struct pool_facts builtin_pools[] = {
    {TORCH_POOL, NULL, "tensors",
     .on_limit = "Raise the memory fraction: see torch.cuda.set_per_process_memory_fraction.",
     .on_fragments = "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.",
     .on_idle = "Call torch.cuda.empty_cache() before this line.",
     .on_leak = "Look for a list, sum or cache that keeps these tensors. A result keeps its whole "
                "graph too, so keep only its .item() or .detach().cpu().",
     .on_churn = "Call torch.cuda.empty_cache() less often, and leave PyTorch's cache on."},
    {TORCH_PINNED_POOL, "torch pinned", "tensors",
     .on_idle = "PyTorch keeps pinned blocks by size, rounded up to a power of two. Reuse one "
                "buffer, or call torch.accelerator.empty_host_cache() when the sizes change.",
     .on_leak =
         "Look for a list or cache that keeps these tensors, such as a DataLoader's batches. "
         "To keep one, copy it out of pinned memory with .clone()."},
    {CUPY_POOL, NULL, "arrays",
     .on_limit = "Raise the pool's limit: see CUPY_GPU_MEMORY_LIMIT and MemoryPool.set_limit.",
     .on_fragments = "Allocate the long-lived arrays first, or call free_all_blocks() on CuPy's "
                     "pool just before them.",
     .on_idle = "Call cupy.get_default_memory_pool().free_all_blocks() before this line.",
     .on_churn = "Call free_all_blocks() less often."},
    {.noun = "blocks"},
};

const struct pool_facts *const torch_facts = builtin_pools;

const struct pool_facts *pool_facts(const struct space *pool)
{
    const struct pool_facts *facts = builtin_pools;
    while (facts->name && !(pool && pool->pool && strcmp(facts->name, pool->pool) == 0))
        facts++;
    return facts;
}

bool pool_is_builtin(const struct space *pool)
{
    return pool_facts(pool)->name;
}

const char *pool_title(const struct space *pool)
{
    return pool_facts(pool)->title ?: pool->pool;
}

const char *pool_words(const struct space *pool, const char *words)
{
    SCOPED char *text = string_printf("%s %s", pool_title(pool), words);
    return intern(&pool->process->run->strings, text);
}

const char *pool_blocks_words(const struct space *pool)
{
    return pool_words(pool, pool_facts(pool)->noun);
}

const struct space *pool_when_mapped(const struct space *unmapped)
{
    int length = (int)strlen(unmapped->pool) - (int)strlen(UNMAPPED_SUFFIX);
    SCOPED char *name = string_printf("%.*s", length, unmapped->pool);
    return process_find_space(unmapped->process, KIND_POOL, unmapped->device, name) ?: unmapped;
}

const char *pool_segments_words(const struct space *pool)
{
    return pool_words(pool, phrase_of("%s and cache", pool_facts(pool)->noun).text);
}

bool is_torch_segment(const struct frame *stack)
{
    const struct frame *asker = stack_asker(stack);
    return asker && starts_with(path_name(asker->location->module->path), "libc10_cuda");
}

/* PyTorch may grow a segment by more than its next tensor touches. */
const struct space *site_pool(const struct space *space, const struct site *site)
{
    if (site->is_all_segments)
        return process_space(space->process, site->pool_number - 1);
    return space->kind == KIND_DEVICE && is_torch_segment(site->stack)
               ? process_find_space(space->process, KIND_POOL, space->device, TORCH_POOL)
               : NULL;
}

const struct space *largest_pool_in(const struct space *space)
{
    const struct space *largest = NULL;
    array_for_each (backing, &space->process->backings)
        if (backing->space == space && backing->pool->is_selected && !backing->is_partial &&
            (!largest || space_peak(backing->pool) > space_peak(largest)))
            largest = backing->pool;
    return largest;
}

static bool hides_tensors(const struct process *process)
{
    array_for_each (space, &process->spaces)
        if (space->kind == KIND_DEVICE)
            array_for_each (site, &space->sites)
                if (site->allocations && is_torch_segment(site->stack) && !site_pool(space, site))
                    return true;
    return false;
}

void pools_add_notes(struct run *run)
{
    run_for_each_process (process, run)
        if (hides_tensors(process))
            array_push(&process->notes,
                       intern(&run->strings,
                              "PyTorch reported no tensors, so its memory is shown as the segments "
                              "that it took from CUDA. Either its native caching allocator is off "
                              "(backend:cudaMallocAsync, or no caching), or this version's symbols "
                              "are unknown."));
}
