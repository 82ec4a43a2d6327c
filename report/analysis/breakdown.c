#include "report/analysis/breakdown.h"

#include "common/torch.h"
#include "report/analysis/roles.h"
#include "report/base/words.h"
#include "report/symbols/symbols.h"

#include <string.h>

/* The owner of the device blocks that PyTorch's allocator asked for. */
#define TORCH_SEGMENTS "torch tensors and cache"

/* Libraries that are one owner, however many files they come in. */
static const char *const families[] = {"libcublas", "libcudnn",    "libnccl",   "libnvinfer",
                                       "libcufft",  "libcusolver", "libnvshmem"};

static const char *library_owner(struct run *run, struct location *location)
{
    const char *stem = module_stem(run, location->module);
    if (strcmp(stem, "libc10_cuda") == 0)
        return TORCH_SEGMENTS;
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (starts_with(stem, families[i]))
            return families[i];
    /* Some builds of PyTorch have NCCL linked in. */
    if (starts_with(stem, "libtorch"))
        location_for_each_symbol (symbol, location)
            if (symbol->function && starts_with(symbol->function, "nccl"))
                return "libnccl";
    const char *package = path_package(run, location->module->path);
    return package && !starts_with(stem, "lib") ? package : stem;
}

const char *stack_owner(struct run *run, const struct frame *stack)
{
    const char *owner = stack ? "program" : "program or libraries";
    stack_for_each (frame, stack) {
        struct module *module = frame->location->module;
        /* libc only starts a thread or calls back, as pthread_once does. */
        if (!module || module_role(module) == ROLE_PLUMBING || module_is_libc(module))
            continue;
        owner = module->is_program ? "program" : library_owner(run, frame->location);
        break;
    }
    return intern(&run->strings, owner);
}

bool is_torch_segment(struct run *run, const struct frame *stack)
{
    return strcmp(stack_owner(run, stack), TORCH_SEGMENTS) == 0;
}

static struct share *held_share(struct breakdown *breakdown, const char *owner)
{
    array_for_each (share, &breakdown->shares)
        if (strcmp(share->owner, owner) == 0)
            return share;
    return array_push(&breakdown->shares, {.owner = owner, .is_held = true});
}

ORDER(by_bytes, struct share, FALLING(bytes) ?: strcmp(x->owner, y->owner));

/* The driver sees only PyTorch's segments; its pool says how much of them tensors fill. */
static void split_torch_segments(struct breakdown *breakdown, int64_t tensor_bytes)
{
    array_for_each (share, &breakdown->shares) {
        if (strcmp(share->owner, TORCH_SEGMENTS) != 0 || tensor_bytes > share->bytes)
            continue;
        int64_t cache_bytes = share->bytes - tensor_bytes;
        *share = (struct share){.owner = "torch tensors", .bytes = tensor_bytes, .is_held = true};
        held_share(breakdown, "torch cache, unused")->bytes = cache_bytes;
        return;
    }
}

static void add_ledger(struct breakdown *breakdown, const struct space *space,
                       const struct reading *reading, int64_t tensor_bytes)
{
    breakdown->held_bytes = reading->bytes;
    breakdown->time_ns = reading->time_ns;
    breakdown->scope = reading->scope;
    int64_t unlisted_bytes = reading->bytes;
    for (size_t i = 0; i < space->sites.count; i++) {
        int64_t bytes = reading->sites[i].bytes;
        if (bytes)
            held_share(breakdown, stack_owner(space->process->run, space->sites.items[i].stack))
                ->bytes += bytes;
        unlisted_bytes -= bytes;
    }
    if (unlisted_bytes)
        held_share(breakdown, SMALLER_SITES)->bytes = unlisted_bytes;
    else if (tensor_bytes != UNKNOWN)
        split_torch_segments(breakdown, tensor_bytes);
    array_sort(&breakdown->shares, by_bytes);
}

static bool may_have_changed(const struct space *space, int64_t after_ns, int64_t until_ns)
{
    if (!space || after_ns >= until_ns)
        return false;
    array_for_each (point, &space->timeline)
        if (point->last_ns > after_ns && point->first_ns <= until_ns)
            return true;
    return false;
}

static void add_if_any(struct breakdown *breakdown, const char *owner, int64_t bytes)
{
    if (bytes > 0)
        array_push(&breakdown->shares, {.owner = owner, .bytes = bytes, .is_measured = true});
}

static void add_driver_figures(struct breakdown *breakdown, const struct process *process,
                               int device, int mark)
{
    struct capture_breakdown polled = {
        .polled_ns = UNKNOWN,
        .used_bytes = UNKNOWN,
        .context_bytes = UNKNOWN,
        .module_bytes = UNKNOWN,
        .other_process_bytes = UNKNOWN,
        .unexplained_bytes = UNKNOWN,
    };
    /* Figures from another level of the ledger would not add up. */
    array_for_each (record, &process->breakdowns)
        if (record->device == device && record->mark == mark &&
            record->held_bytes == breakdown->held_bytes)
            polled = *record;
    breakdown->polled_ns = polled.polled_ns;
    breakdown->used_bytes = polled.used_bytes;
    breakdown->is_used_estimated =
        polled.used_bytes != UNKNOWN &&
        may_have_changed(process_find_space(process, KIND_DEVICE, device, NULL), polled.polled_ns,
                         polled.time_ns);
    if (polled.pool_cache_bytes)
        array_push(&breakdown->shares, {.owner = "pool cache", .bytes = polled.pool_cache_bytes});
    if (polled.graph_cache_bytes)
        array_push(&breakdown->shares, {.owner = "graph cache", .bytes = polled.graph_cache_bytes});
    breakdown->spilled_bytes = polled.spilled_bytes > 0 ? polled.spilled_bytes : 0;
    add_if_any(breakdown, "driver rounding", polled.rounding_bytes);
    const struct share measured[] = {
        {.owner = "CUDA context", .bytes = polled.context_bytes},
        {.owner = "loaded kernels", .bytes = polled.module_bytes},
        {.owner = "other processes", .bytes = polled.other_process_bytes},
    };
    for (size_t i = 0; i < COUNT_OF(measured); i++)
        array_push(&breakdown->shares, measured[i])->is_measured = measured[i].bytes != UNKNOWN;
    add_if_any(breakdown, "processes not visible here", polled.unseen_process_bytes);
    array_push(&breakdown->shares, {.owner = "unexplained", .bytes = polled.unexplained_bytes});
}

static const struct breakdown unknown_breakdown = {
    .time_ns = UNKNOWN, .polled_ns = UNKNOWN, .held_bytes = UNKNOWN, .used_bytes = UNKNOWN};

/* `mark` is one of the ledger's. For `moment`, it is BREAKDOWN_AT_END or NO_MARK. */
static struct breakdown take_breakdown(const struct process *process, int device, int mark,
                                       struct moment moment)
{
    struct breakdown breakdown = unknown_breakdown;
    breakdown.held_bytes = 0;
    const struct space *space = process_find_space(process, KIND_DEVICE, device, NULL);
    const struct space *torch = process_find_space(process, KIND_POOL, device, TORCH_POOL);
    if (space) {
        SCOPED struct reading reading =
            mark >= 0 ? space_read_mark(space, mark) : space_read(space, moment);
        int64_t tensor_bytes = UNKNOWN;
        if (torch && mark >= 0) {
            tensor_bytes = torch->marks[mark == MARK_PEAK ? MARK_DEVICE_PEAK : mark].held.bytes;
        } else if (torch) {
            SCOPED struct reading tensors = space_read(torch, moment);
            tensor_bytes = tensors.time_ns == reading.time_ns ? tensors.bytes : UNKNOWN;
        }
        add_ledger(&breakdown, space, &reading, tensor_bytes);
    }
    add_driver_figures(&breakdown, process, device, mark);
    return breakdown;
}

struct breakdown oom_breakdown(const struct process *process, const struct oom *oom)
{
    if (oom->mark == NO_MARK || oom->device == NO_DEVICE)
        return unknown_breakdown;
    struct breakdown breakdown =
        take_breakdown(process, oom->device, oom->mark, (struct moment){.kind = MOMENT_OOM});
    breakdown.time_ns = oom->time_ns;
    return breakdown;
}

struct breakdown device_breakdown(const struct process *process, int device, struct moment moment)
{
    const struct oom *oom = moment.kind == MOMENT_OOM ? process_fatal_oom(process) : NULL;
    const int marks[] = {[MOMENT_PEAK] = MARK_PEAK,
                         [MOMENT_END] = BREAKDOWN_AT_END,
                         [MOMENT_OOM] = oom ? oom->mark : NO_MARK,
                         [MOMENT_TIME] = NO_MARK};
    if (moment.kind == MOMENT_OOM && marks[MOMENT_OOM] == NO_MARK)
        return unknown_breakdown;
    return take_breakdown(process, device, marks[moment.kind], moment);
}
