/* Weighs the causes of an out-of-memory against each other. A cause counts if it holds a good part
 * of the memory, and without it the request would have been met. The heaviest wins; with none, the
 * program needs too much. */
#include "report/findings/rules.h"

#include "report/analysis/breakdown.h"
#include "report/analysis/category.h"
#include "report/analysis/opaque.h"
#include "report/analysis/pools.h"
#include "report/view/tensors.h"

#include <string.h>
#include <sys/param.h>

enum { GOOD_PART = 4, SURVIVORS_PART = 10, LARGEST_ROWS = 2 };
/* A pool rounds a segment up, by this much at most. */
enum { ROUNDING_BYTES = 20 << 20 };

struct scene {
    struct inquiry *inquiry;
    const struct oom *oom;
    const struct space *space;   /* that was asked; may be NULL */
    const struct device *device; /* may be NULL */
    const struct pool_facts *pool;
    bool is_bounded; /* a pool of the API ran out by itself, whatever the GPU had */
    int64_t requested, free, missing; /* 0 where unknown */
    int64_t own, unused;              /* what the process held there; and its pool's idle part */
    int64_t others;
    struct share idle;   /* the largest unused cache of a pool that was not asked */
    const char *request; /* a sentence */
};

static struct scene set_scene(struct inquiry *inquiry, const struct oom *oom)
{
    const struct process *process = inquiry->process;
    struct scene scene = {.inquiry = inquiry, .oom = oom, .space = oom_space(process, oom)};
    scene.pool = pool_facts(scene.space);
    scene.requested = oom_has_size(oom) ? (int64_t)MIN(oom->requested_bytes, INT64_MAX / 2) : 0;
    scene.own = MAX(MAX(oom->live_bytes, oom->reserved_bytes), 0);
    scene.unused = oom->live_bytes >= 0 ? scene.own - oom->live_bytes : 0;
    struct phrase request = oom_phrase(oom);
    if (oom->shape)
        phrase_add(&request, " (%s)", shape_phrase(oom->shape, oom->dtype).text);
    scene.is_bounded = oom->pool && !scene.pool->name &&
                       (oom->free_bytes < 0 || oom->free_bytes - ROUNDING_BYTES >= scene.requested);
    bool is_of_device = oom->kind == KIND_DEVICE || (oom->kind == KIND_POOL && !scene.is_bounded);
    SCOPED struct breakdown breakdown =
        is_of_device ? oom_breakdown(process, oom)
        : scene.space && !oom->pool
            ? space_breakdown(scene.space, (struct moment){.kind = MOMENT_OOM})
            : (struct breakdown){0};
    array_for_each (share, &breakdown.shares)
        if (share->is_idle && share->pool != scene.space && share->bytes > scene.idle.bytes)
            scene.idle = *share;
    if (scene.is_bounded && oom->reserved_bytes >= 0)
        phrase_add(&request, " with %s reserved", size_words(oom->reserved_bytes).text);
    if (is_of_device) {
        array_for_each (device, &process->devices)
            scene.device = device->ordinal == oom->device ? device : scene.device;
        scene.free = MAX(oom->free_bytes, 0);
        if (oom->free_bytes >= 0)
            phrase_add(&request, " with %s free on GPU %d", size_words(scene.free).text,
                       oom->device);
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
    return scene->pool->on_limit && scene->free - ROUNDING_BYTES >= scene->requested;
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
                         : scene->space &&
                               (leak->space == scene->space ||
                                (!scene->space->pool && leak->space->memory == scene->space->kind));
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

static int64_t weigh_idle_cache(const struct scene *scene)
{
    return hit_a_fraction(scene) ? 0 : if_enough(scene, scene->idle.bytes, scene->own);
}

static int64_t weigh_neighbours(const struct scene *scene)
{
    return hit_a_fraction(scene) ? 0 : if_enough(scene, scene->others, capacity(scene));
}

static struct finding *add_cause(const struct scene *scene, enum finding_kind kind, int64_t bytes)
{
    struct finding *finding = add_finding(
        scene->inquiry, kind, scene->space ? scene->space->name : NULL, bytes, scene->oom->stack);
    /* The line that makes an opaque pool ask is news, unlike that which first made it grow. */
    const struct frame *stack = scene->oom->stack;
    add_line(finding, "asked for at", scene->space,
             stack_coarse_pool(stack) ? stack->caller : stack);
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
        is_fraction ? scene->pool->on_limit
                    : "Raise the MPS limit, CUDA_MPS_PINNED_DEVICE_MEM_LIMIT, or ask the cluster "
                      "for a larger share of the GPU.";
    return finding;
}

static void name_survivors(const struct scene *scene, struct finding *finding)
{
    struct holding named = {0};
    const struct survivor *worst = scene->oom->survivors.items;
    for (size_t i = 0; i < MIN(scene->oom->survivors.count, LARGEST_ROWS); i++) {
        if (worst[i].idle_bytes < scene->unused / SURVIVORS_PART)
            break;
        named = (struct holding){named.bytes + worst[i].bytes, named.blocks + worst[i].blocks};
        add_line(finding, phrase_of("%s kept by", size_words(worst[i].idle_bytes).text).text,
                 scene->space, worst[i].stack);
    }
    if (named.blocks)
        finding->evidence = sentence(
            scene->inquiry,
            "%s Idle segments could not be given back because of %s in them, of %s in all.",
            finding->evidence, counted_words(named.blocks, "survivor").text,
            size_words(named.bytes).text);
}

static struct finding *blame_fragments(const struct scene *scene)
{
    struct finding *finding = add_cause(scene, FINDING_FRAGMENTATION, scene->unused);
    int64_t gap = scene->oom->largest_gap_bytes;
    struct phrase why = phrase_of("in pieces");
    if (gap >= scene->requested)
        why = phrase_of("the piece that fits %s", scene->pool->name
                                                      ? "is kept for another stream or pool"
                                                      : "could not be used");
    else if (gap >= 0)
        phrase_add(&why, " of at most %s", size_words(gap).text);
    finding->evidence = sentence(scene->inquiry, "%s Its cache had %s unused, but %s.",
                                 scene->request, size_words(scene->unused).text, why.text);
    name_survivors(scene, finding);
    if (gap >= scene->requested && scene->pool->name && finding->line_count == 1)
        finding->next_step =
            "Release the MemPool, graph or stream that keeps it, or allocate from that one.";
    else
        finding->next_step =
            scene->pool->on_fragments
                ?: "Allocate the long-lived blocks first, or give them their own pool.";
    return finding;
}

static struct finding *blame_idle_cache(const struct scene *scene)
{
    const struct space *pool = scene->idle.pool;
    struct finding *finding = add_cause(scene, FINDING_FRAGMENTATION, scene->idle.bytes);
    finding->evidence = sentence(
        scene->inquiry, "%s The %s cache had %s unused, which could not serve that request.",
        scene->request, pool_title(pool), size_words(scene->idle.bytes).text);
    finding->next_step =
        pool_facts(pool)->on_idle
            ?: "Have that pool give back its unused segments first, or make it smaller.";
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
    if (scene->requested > scene->own + scene->free)
        return "Freeing other blocks would not do. Check how that size is computed, or do the work "
               "in smaller batches.";
    struct categories categories =
        scene->space ? reading_categories(scene->space, held) : (struct categories){0};
    const int64_t *bytes = categories.bytes;
    if (!categories.are_known)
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
    /* Where a driver's call failed beside a pool, its blocks are what there is to shrink. */
    struct scene holder = *scene;
    const struct space *pool = scene->space ? largest_pool_in(scene->space) : NULL;
    if (pool && oom->mark != NO_MARK &&
        pool->marks[oom->mark].held.bytes >= oom->live_bytes / GOOD_PART)
        holder.space = pool;
    SCOPED struct reading held = holder.space
                                     ? space_read(holder.space, (struct moment){.kind = MOMENT_OOM})
                                     : (struct reading){0};
    held.bytes = MAX(held.bytes, 0);
    SCOPED struct ranking rows =
        holder.space ? reading_rows(holder.space, &held) : (struct ranking){0};
    while (rows.count && array_last(&rows).held.bytes < scene->requested / GOOD_PART)
        rows.count--;
    add_rows(finding, &rows, LARGEST_ROWS);
    if (rows.count)
        add_largest_tensors(finding, holder.space, &held);
    const struct holder *keeper = oom->pool && holder.space && space_has_tensors(holder.space)
                                      ? add_oom_holder(scene->inquiry, finding, oom)
                                      : NULL;
    if (rows.count && rows.items->held.bytes > scene->requested)
        finding->stack = rows.items->stack;

    struct phrase evidence = phrase_of("%s", scene->request);
    if (held.bytes)
        phrase_add(&evidence, " %s held %s",
                   space_has_tensors(holder.space) ? "Tensors"
                   : holder.space != scene->space
                       ? phrase_of("The %s", pool_blocks_words(holder.space)).text
                   : holder.space->pool ? phrase_of("Its %s", scene->pool->noun).text
                                        : "The process",
                   size_words(held.bytes).text);
    finding->next_step = shrinking_step(&holder, &held, &evidence);
    const struct opaque_pool *opaque = rows.count ? stack_coarse_pool(rows.items->stack) : NULL;
    if (opaque && rows.items->held.bytes > held.bytes / 2)
        finding->next_step =
            sentence(scene->inquiry, "Much of that pool may be unused. %s", opaque->next_step);
    else if (holder_is_accident(keeper))
        finding->next_step = holder_next_step(scene->inquiry, keeper);
    else if (scene->is_bounded)
        finding->next_step =
            sentence(scene->inquiry, "%s Or give the pool more memory.", finding->next_step);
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
            fragments = weigh_fragments(&scene), idle = weigh_idle_cache(&scene),
            neighbours = weigh_neighbours(&scene);
    int64_t most = MAX(MAX(leak, limit), MAX(MAX(fragments, idle), neighbours));
    struct finding *finding = !most               ? blame_size(&scene)
                              : most == leak      ? blame_leak(&scene, &leaks)
                              : most == limit     ? blame_limit(&scene)
                              : most == fragments ? blame_fragments(&scene)
                              : most == idle      ? blame_idle_cache(&scene)
                                                  : blame_neighbours(&scene);
    static const char *const reasons[] = {
        [FINDING_TOO_LARGE] = "what is needed at once is too large",
        [FINDING_FRAGMENTATION] = "of fragmentation",
        [FINDING_LIMIT] = "of a limit",
        [FINDING_NEIGHBOUR] = "other processes hold much of the GPU",
        [FINDING_LEAK] = "of a leak"};
    finding->title = sentence(inquiry, "Out of %s, because %s",
                              scene.is_bounded ? phrase_of("memory in the pool %s", oom->pool).text
                                               : memory_words(oom->kind),
                              finding->kind == FINDING_FRAGMENTATION && most != fragments
                                  ? "a pool keeps memory that it does not use"
                                  : reasons[finding->kind]);
    finding->is_cause = true;
}
