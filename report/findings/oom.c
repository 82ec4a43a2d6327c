/* Weighs the causes of an out-of-memory against each other. A cause counts if it holds a good part
 * of the memory, and without it the request would have been met. The heaviest wins; with none, the
 * program needs too much. */
#include "report/findings/rules.h"

#include "report/analysis/breakdown.h"
#include "report/analysis/category.h"
#include "report/view/spaces.h"

#include <string.h>
#include <sys/param.h>

enum { GOOD_PART = 4, LARGEST_ROWS = 2 };
/* PyTorch rounds a segment up, by this much at most. */
enum { TORCH_ROUNDING_BYTES = 20 << 20 };

struct scene {
    struct inquiry *inquiry;
    const struct oom *oom;
    const struct space *space;   /* that was asked; may be NULL */
    const struct device *device; /* may be NULL */
    bool is_torch;
    int64_t requested, free, missing; /* 0 where unknown */
    int64_t own, unused;              /* what the process held there; and its pool's idle part */
    int64_t others;
    const char *request; /* a sentence */
};

static struct scene set_scene(struct inquiry *inquiry, const struct oom *oom)
{
    const struct process *process = inquiry->process;
    struct scene scene = {.inquiry = inquiry, .oom = oom, .space = oom_space(process, oom)};
    scene.is_torch = oom->pool && strcmp(oom->pool, TORCH_POOL) == 0;
    scene.requested = oom_has_size(oom) ? (int64_t)MIN(oom->requested_bytes, INT64_MAX / 2) : 0;
    scene.own = MAX(MAX(oom->live_bytes, oom->reserved_bytes), 0);
    scene.unused = oom->live_bytes >= 0 ? scene.own - oom->live_bytes : 0;
    struct phrase request = oom_phrase(oom);
    if (oom->kind == KIND_DEVICE || oom->kind == KIND_POOL) {
        array_for_each (device, &process->devices)
            scene.device = device->ordinal == oom->device ? device : scene.device;
        scene.free = MAX(oom->free_bytes, 0);
        if (oom->free_bytes >= 0)
            phrase_add(&request, " with %s free on GPU %d", size_words(scene.free).text,
                       oom->device);
        SCOPED struct breakdown breakdown = oom_breakdown(process, oom);
        scene.own = MAX(scene.own, breakdown.held_bytes);
        array_for_each (share, &breakdown.shares)
            if (!share->is_held && strstr(share->owner, "processes"))
                scene.others += MAX(share->bytes, 0);
    }
    scene.missing = MAX(scene.requested - scene.free, 0);
    scene.request = sentence(inquiry, "%s.", request.text);
    return scene;
}

/* The pool was refused although the GPU had room. */
static bool hit_a_fraction(const struct scene *scene)
{
    return scene->is_torch && scene->free - TORCH_ROUNDING_BYTES >= scene->requested;
}

static int64_t capacity(const struct scene *scene)
{
    return scene->device ? MAX(scene->device->capacity_bytes, 0) : 0;
}

static int64_t if_enough(const struct scene *scene, int64_t bytes, int64_t whole)
{
    return bytes >= scene->missing && bytes >= whole / GOOD_PART ? bytes : 0;
}

static bool is_in_the_way(const struct scene *scene, const struct leak *leak)
{
    return scene->device ? leak->space->device == scene->device->ordinal
                         : leak->space == scene->space;
}

static int64_t weigh_leaks(const struct scene *scene, const struct leaks *leaks)
{
    int64_t bytes = 0;
    array_for_each (leak, leaks)
        bytes += is_in_the_way(scene, leak) ? leak->held.bytes : 0;
    return if_enough(scene, bytes, scene->own);
}

/* A leak that has taken over half of the process's memory would reach any limit. */
static int64_t weigh_limit(const struct scene *scene)
{
    int64_t limit = scene->device ? scene->device->limit_bytes : 0;
    bool would_fit = limit > 0 && capacity(scene) - limit - scene->others >= scene->missing;
    return hit_a_fraction(scene) || would_fit ? scene->own / 2 + 1 : 0;
}

/* Every full cache has some pieces. If it were whole, there must be room to go on. */
static int64_t weigh_fragments(const struct scene *scene)
{
    bool has_room = scene->unused + scene->free - scene->requested >= scene->own / 20;
    return has_room && !hit_a_fraction(scene) ? if_enough(scene, scene->unused, scene->own) : 0;
}

static int64_t weigh_neighbours(const struct scene *scene)
{
    return hit_a_fraction(scene) ? 0 : if_enough(scene, scene->others, capacity(scene));
}

static struct finding *add_cause(const struct scene *scene, enum finding_kind kind, int64_t bytes)
{
    struct finding *finding = add_finding(
        scene->inquiry, kind, scene->space ? scene->space->name : NULL, bytes, scene->oom->stack);
    add_line(finding, "asked for at", scene->space, scene->oom->stack);
    return finding;
}

static struct finding *blame_leak(const struct scene *scene, const struct leaks *leaks)
{
    const struct leak *leak = leaks->items;
    while (!is_in_the_way(scene, leak))
        leak++;
    struct finding *finding = add_leak_finding(scene->inquiry, leak);
    finding->evidence = sentence(scene->inquiry, "%s Then %s", finding->evidence, scene->request);
    return finding;
}

static struct finding *blame_limit(const struct scene *scene)
{
    bool is_fraction = hit_a_fraction(scene);
    int64_t limit = is_fraction ? UNKNOWN : scene->device->limit_bytes;
    struct finding *finding =
        add_cause(scene, FINDING_LIMIT, is_fraction ? scene->requested : limit);
    finding->evidence =
        is_fraction
            ? sentence(scene->inquiry, "%s That was enough, but it stopped at %s.", scene->request,
                       size_words(scene->own).text)
            : sentence(scene->inquiry, "%s This process may use only %s of the GPU's %s.",
                       scene->request, size_words(limit).text, size_words(capacity(scene)).text);
    finding->next_step =
        is_fraction ? "Raise the memory fraction: see torch.cuda.set_per_process_memory_fraction."
                    : "Raise the MPS limit, CUDA_MPS_PINNED_DEVICE_MEM_LIMIT, or ask the cluster "
                      "for a larger share of the GPU.";
    return finding;
}

static struct finding *blame_fragments(const struct scene *scene)
{
    struct finding *finding = add_cause(scene, FINDING_FRAGMENTATION, scene->unused);
    int64_t gap = scene->oom->largest_gap_bytes;
    bool is_set_aside = gap >= scene->requested;
    finding->evidence = sentence(
        scene->inquiry, "%s Its cache had %s unused, but %s%s.", scene->request,
        size_words(scene->unused).text,
        is_set_aside ? "the piece that fits is kept for another stream or pool" : "in pieces",
        is_set_aside || gap < 0 ? "" : phrase_of(" of at most %s", size_words(gap).text).text);
    finding->next_step = scene->is_torch
                             ? "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True."
                             : "Allocate the long-lived blocks first, or give them their own pool.";
    return finding;
}

static struct finding *blame_neighbours(const struct scene *scene)
{
    struct finding *finding = add_cause(scene, FINDING_NEIGHBOUR, scene->others);
    finding->evidence =
        sentence(scene->inquiry, "%s Other processes held %s, %s of it; this one held %s.",
                 scene->request, size_words(scene->others).text,
                 share_words(scene->others, capacity(scene)).text, size_words(scene->own).text);
    finding->next_step = "Stop them (nvidia-smi on the host lists them), or choose a free GPU with "
                         "CUDA_VISIBLE_DEVICES.";
    return finding;
}

/* What to shrink, by what takes most. `evidence` gets the reason. */
static const char *shrinking_step(const struct scene *scene, const struct reading *held,
                                  struct phrase *evidence)
{
    int64_t bytes[TAG_COUNT];
    if (scene->requested > scene->own + scene->free)
        return "Freeing other blocks would not do. Check how that size is computed, or do the work "
               "in smaller batches.";
    if (!scene->space || !reading_by_category(scene->space, held, bytes))
        return "Make the largest of these smaller, or first free those that are no longer needed.";
    int64_t state = bytes[TAG_PARAMETER] + bytes[TAG_OPTIMIZER];
    /* Beyond the parameters' size, what the backward pass holds are its temporaries. */
    state += MIN(bytes[TAG_GRADIENT], bytes[TAG_PARAMETER]);
    int64_t step = held->bytes - state - bytes[TAG_OTHER];
    if (bytes[TAG_OTHER] > MAX(state, step))
        return "Make the largest of these smaller, or first free those that are no longer needed.";
    phrase_add(evidence, ", %s of it %s", share_words(MAX(state, step), held->bytes).text,
               step > state ? "activations" : "parameters, gradients and optimizer state");
    return step > state
               ? "Use a smaller batch, shorter inputs or checkpointing; to evaluate, "
                 "torch.no_grad()."
               : "Delete models that are done with, use a smaller data type, or shard over GPUs.";
}

static struct finding *blame_size(const struct scene *scene)
{
    const struct oom *oom = scene->oom;
    struct finding *finding =
        add_cause(scene, FINDING_TOO_LARGE, oom_has_size(oom) ? scene->requested : UNKNOWN);
    /* Where a driver's call failed beside PyTorch, the tensors are what there is to shrink. */
    struct scene holder = *scene;
    if (scene->space && space_has_listed_tensors(scene->space))
        holder.space =
            process_find_space(scene->inquiry->process, KIND_POOL, oom->device, TORCH_POOL);
    SCOPED struct reading held = holder.space
                                     ? space_read(holder.space, (struct moment){.kind = MOMENT_OOM})
                                     : (struct reading){0};
    held.bytes = MAX(held.bytes, 0);
    SCOPED struct ranking rows =
        holder.space ? reading_rows(holder.space, &held) : (struct ranking){0};
    while (rows.count && array_last(&rows).held.bytes < scene->requested / GOOD_PART)
        rows.count--;
    add_rows(finding, &rows, LARGEST_ROWS);
    if (rows.count && rows.items->held.bytes > scene->requested)
        finding->stack = rows.items->stack;

    struct phrase evidence = phrase_of("%s", scene->request);
    if (held.bytes)
        phrase_add(&evidence, " %s held %s",
                   categories_are_inferred(holder.space) ? "Tensors"
                   : holder.space->pool                  ? "Its blocks"
                                                         : "The process",
                   size_words(held.bytes).text);
    finding->next_step = shrinking_step(&holder, &held, &evidence);
    finding->evidence = sentence(scene->inquiry, "%s%s", evidence.text, held.bytes ? "." : "");
    return finding;
}

void find_oom_cause(struct inquiry *inquiry)
{
    const struct oom *oom = process_final_oom(inquiry->process);
    if (!oom || !oom->is_selected)
        return;
    struct scene scene = set_scene(inquiry, oom);
    SCOPED struct leaks leaks = process_leaks(inquiry->process, true);
    int64_t leak = weigh_leaks(&scene, &leaks), limit = weigh_limit(&scene),
            fragments = weigh_fragments(&scene), neighbours = weigh_neighbours(&scene);
    int64_t most = MAX(MAX(leak, limit), MAX(fragments, neighbours));
    struct finding *finding = !most               ? blame_size(&scene)
                              : most == leak      ? blame_leak(&scene, &leaks)
                              : most == limit     ? blame_limit(&scene)
                              : most == fragments ? blame_fragments(&scene)
                                                  : blame_neighbours(&scene);
    static const char *const reasons[] = {
        [FINDING_TOO_LARGE] = "what is needed at once is too large",
        [FINDING_FRAGMENTATION] = "of fragmentation",
        [FINDING_LIMIT] = "of a limit",
        [FINDING_NEIGHBOUR] = "other processes hold much of the GPU",
        [FINDING_LEAK] = "of a leak"};
    finding->title =
        sentence(inquiry, "Out of %s, because %s", memory_words(oom->kind), reasons[finding->kind]);
    finding->is_cause = true;
}
