#include "report/analysis/opaque.h"

#include "common/pool_names.h"
#include "report/analysis/pools.h"
#include "report/analysis/roles.h"
#include "report/base/words.h"
#include "report/symbols/symbols.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

/* A pool's own frames are among a stack's innermost. */
enum { POOL_FRAMES = 16 };
enum {
    MAPS = 1 << KIND_MMAP,
    GPU = 1 << KIND_DEVICE | 1 << KIND_MANAGED,
    PINNED = 1 << KIND_PINNED,
    CUDA = GPU | PINNED,
    HEAP = 1 << KIND_HOST,
    PYTHON_ARENAS = 1 << KIND_COUNT, /* mappings of the interpreter's that have an arena's size */
};

#define BYPASS(switch) \
    "To see its blocks by line, run with GPUMEMTRACE_POOLS=bypass, which sets " switch "."
#define GLOBS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define JEMALLOC "*pages_map*", "je_*", "_rjem_*"
#define MIMALLOC "*mi_os_*", "*mi_prim_*", "*mi_arena*", "mi_malloc*"
#define BFC "*BFCAllocator::Extend*"
#define STAGES_COPIES                                                                              \
    "It has no switch. It stages copies to and from the GPU, and grows with the largest: copy in " \
    "smaller pieces."
#define USE_THE_API ", or report its blocks with gpumemtrace_track_allocation."

/* The first rule that fits decides. With no `module`, the frame is in the module that asked. */
static const struct rule {
    const char *name; /* a %s stands for that module */
    unsigned kinds;
    const char *module;           /* any part of its path */
    const char *const *functions; /* NULL: any, in the module that asked */
    const char *next_step;
} rules[] = {
    {"XLA's own pool", GPU, "xla_", GLOBS(BFC), BYPASS(XLA_SWITCH)},
    {"XLA's pinned pool", PINNED, "xla_", GLOBS(BFC), STAGES_COPIES},
    {"TensorFlow's own pool", GPU, "tensorflow", GLOBS(BFC), BYPASS(TENSORFLOW_SWITCH)},
    {"TensorFlow's pinned pool", PINNED, "tensorflow", GLOBS(BFC), STAGES_COPIES},
    {"ONNX Runtime's arena", HEAP, "onnxruntime", GLOBS("*BFCArena::Extend*"),
     "To see its blocks, set the session's option enable_cpu_mem_arena to false."},
    {"ONNX Runtime's arena", CUDA, "libonnxruntime_providers_cuda", NULL,
     "To make it follow the need more closely, set arena_extend_strategy to kSameAsRequested."},
    {"RMM's pool", CUDA, "rmm", GLOBS("*rmm::*pool_memory_resource*", "*rmm::*arena*"),
     "To see its blocks by line, use RMM's CudaMemoryResource or CudaAsyncMemoryResource."},
    {"CUB's caching allocator", CUDA, NULL, GLOBS("*cub::*CachingDeviceAllocator::DeviceAllocate*"),
     "To see its blocks by line, call SetMaxCachedBytes(0) on it" USE_THE_API},
    {"PyTorch's pinned cache", PINNED, "libtorch_cuda", GLOBS("*HostAllocator*"),
     "To see its tensors, record with this version of gpumemtrace and PyTorch 2.8 or later."},
    {"CuPy's pinned pool", PINNED, "/cupy/cuda/pinned_memory.", GLOBS("*PinnedMemoryPool*"),
     "To see its blocks by line, call cupy.cuda.set_pinned_memory_allocator(None)."},
    {"Arrow's own pool", MAPS, "libarrow", GLOBS(JEMALLOC, MIMALLOC), BYPASS(ARROW_SWITCH)},
    {"polars' own pool", MAPS, "polars", GLOBS(JEMALLOC, MIMALLOC),
     "polars has no switch for it. Compare the estimated_size() of the frames that you keep, or "
     "put scopes around the steps and watch the resident figure."},
    {"Redis's own jemalloc", MAPS, "redis-server", GLOBS(JEMALLOC),
     "Ask Redis, with MEMORY STATS and redis-cli --memkeys; or build it with MALLOC=libc."},
    {"free-threaded Python's mimalloc", MAPS, "python3.", GLOBS(MIMALLOC),
     "It has no switch. To see its objects by line, use Python's tracemalloc; or run a build with "
     "the GIL and GPUMEMTRACE_POOLS=bypass."},
    {"Python's pool of small objects", PYTHON_ARENAS, NULL, NULL, BYPASS(PYTHON_SWITCH)},
    {"the jemalloc inside %s", MAPS, NULL, GLOBS(JEMALLOC),
     "To see its blocks by line, build it with the system's malloc" USE_THE_API},
    {"the mimalloc inside %s", MAPS, NULL, GLOBS(MIMALLOC),
     "To see its blocks by line, build it with the system's malloc" USE_THE_API},
};

struct suspect {
    const struct opaque_pool *pool;
    unsigned kinds; /* 0 once `pool` is decided */
};

static bool is_python_arena(const struct site *site)
{
    const struct module *module = site->stack->location->module;
    int64_t size = site->total_bytes / MAX(site->allocations, 1);
    return module && module_is_interpreter(module) && (size == 1 << 20 || size == 256 << 10);
}

/* The heap has millions of sites, so only those that a rule's module allocated are listed. */
static bool may_be_in_heap_pool(struct table *verdicts, const struct module *module)
{
    static char may, may_not;
    void **verdict = table_place_of(verdicts, (uintptr_t)module);
    for (size_t i = 0; module && !*verdict && i < COUNT_OF(rules); i++)
        if (rules[i].kinds & HEAP && strstr(module->path, rules[i].module))
            *verdict = &may;
    *verdict = *verdict ?: &may_not;
    return *verdict == &may;
}

void opaque_prepare(struct run *run)
{
    SCOPED struct table verdicts = {0};
    run_for_each_process (process, run) {
        array_for_each (space, &process->spaces) {
            array_for_each (site, &space->sites) {
                if (!site->stack || space->pool || site_pool(space, site) ||
                    (space->kind == KIND_HOST &&
                     !may_be_in_heap_pool(&verdicts, site->stack->location->module)))
                    continue;
                bool is_arena = space->kind == KIND_MMAP && is_python_arena(site);
                struct suspect suspect = {.kinds = is_arena ? PYTHON_ARENAS : 1 << space->kind};
                *table_place_of(&run->opaque_stacks, (uintptr_t)site->stack) =
                    arena_copy(&run->arena, &suspect, sizeof suspect);
            }
        }
    }
}

static bool has_function(struct location *location, const char *const *globs)
{
    location_for_each_symbol (symbol, location)
        for (const char *const *glob = globs; symbol->function && *glob; glob++)
            if (fnmatch(*glob, symbol->function, 0) == 0)
                return true;
    return false;
}

/* Names are slow to find, so the module is checked first. */
static bool fits(const struct rule *rule, const struct frame *stack, const struct module *asker)
{
    if (!rule->functions)
        return !rule->module || strstr(asker->path, rule->module);
    for (int depth = 0; stack && depth < POOL_FRAMES; depth++, stack = stack->caller) {
        const struct module *module = stack->location->module;
        /* An allocator that maps memory does so itself. */
        if (!module || (module != asker && (!rule->module || rule->kinds & MAPS)))
            continue;
        if ((!rule->module || strstr(module->path, rule->module)) &&
            has_function(stack->location, rule->functions))
            return true;
    }
    return false;
}

static const struct opaque_pool *recognise(const struct frame *stack, unsigned kinds)
{
    struct run *run = stack->location->run;
    const struct frame *asker = kinds & CUDA ? stack_asker(stack) : stack;
    const struct module *module = asker ? asker->location->module : NULL;
    for (const struct rule *rule = rules; module && rule < rules + COUNT_OF(rules); rule++) {
        if (!(rule->kinds & kinds) || !fits(rule, stack, module))
            continue;
        int length = (int)strcspn(rule->name, "%");
        SCOPED char *text = string_printf("%.*s%s", length, rule->name,
                                          rule->name[length] ? module_stem(run, module) : "");
        struct opaque_pool pool = {intern(&run->strings, text), rule->next_step,
                                   rule->kinds == PYTHON_ARENAS};
        void **place =
            table_place_of(&run->opaque_pools, hash_add((uintptr_t)pool.name, rule - rules));
        return *place = *place ?: arena_copy(&run->arena, &pool, sizeof pool);
    }
    return NULL;
}

const struct opaque_pool *stack_opaque_pool(const struct frame *stack)
{
    struct suspect *suspect =
        stack ? table_get(&stack->location->run->opaque_stacks, (uintptr_t)stack) : NULL;
    if (suspect && suspect->kinds)
        *suspect = (struct suspect){recognise(stack, suspect->kinds), 0};
    return suspect ? suspect->pool : NULL;
}

const struct opaque_pool *stack_coarse_pool(const struct frame *stack)
{
    const struct opaque_pool *pool = stack_opaque_pool(stack);
    return pool && !pool->is_fine_grained ? pool : NULL;
}

struct opaque_holdings space_opaque_holdings(const struct space *space, site_filter *skips,
                                             void *context)
{
    struct opaque_holdings holdings = {0};
    SCOPED struct table places = {0};
    array_for_each (site, &space->sites) {
        int64_t bytes = site->is_ignored ? 0 : site->at_peak.bytes;
        const struct opaque_pool *pool = bytes ? stack_opaque_pool(site->stack) : NULL;
        if (!pool || (skips && skips(site, context)))
            continue;
        struct opaque_holding *holding =
            array_keyed(&holdings, &places, (uintptr_t)pool, {.pool = pool});
        holding->bytes += bytes;
        holding->stack = bytes > holding->largest_bytes ? site->stack : holding->stack;
        holding->largest_bytes = MAX(holding->largest_bytes, bytes);
    }
    return holdings;
}

int64_t opaque_surveyed_bytes(const struct process *process, const struct opaque_pool *pool)
{
    int64_t bytes = 0;
    array_for_each (site, &process->resident.peak.sites)
        bytes += stack_opaque_pool(site->stack) == pool ? site->bytes : 0;
    return bytes;
}

int64_t opaque_resident_bytes(const struct process *process, const struct opaque_holding *holding)
{
    const struct account *peak = &process->resident.peak;
    int64_t bytes = opaque_surveyed_bytes(process, holding->pool) + peak->owners[OWNER_UNEXPLAINED];
    return peak->bytes ? MIN(bytes, holding->bytes) : holding->bytes;
}
