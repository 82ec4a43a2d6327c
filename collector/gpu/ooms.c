#include "collector/gpu/ooms.h"

#include "collector/gpu/breakdown.h"
#include "collector/gpu/gpu.h"

enum { FIRST_OOMS = 16, KEPT_OOMS = 64 };

static int64_t request_figure(uint64_t bytes)
{
    if (bytes == UNKNOWN_REQUEST)
        return CAPTURE_UNKNOWN;
    return bytes > INT64_MAX ? INT64_MAX : (int64_t)bytes;
}

static bool awaits(const struct gpu *gpu, const struct oom *oom, const struct space *space)
{
    return oom->awaits_retry && oom->record.thread == gpu->core->thread && oom->space == space;
}

/* The failure that this attempt repeats, or NULL. */
static const struct oom *retried(const struct gpu *gpu, const struct space *space, uint64_t bytes,
                                 uint32_t stack)
{
    const struct oom *last = NULL;
    vector_for_each (oom, &gpu->ooms.list)
        if (awaits(gpu, oom, space))
            last = oom;
    return last && (last->refused_bytes == bytes || (stack && last->record.stack == stack)) ? last
                                                                                            : NULL;
}

static void conclude(struct ooms *ooms, struct oom *oom, bool has_recovered)
{
    oom->record.recovered = has_recovered;
    oom->awaits_retry = false;
    oom->is_changed = true;
    ooms->awaiting_retry--;
}

static void conclude_all(struct gpu *gpu, const struct space *space, bool has_recovered)
{
    vector_for_each (oom, &gpu->ooms.list)
        if (awaits(gpu, oom, space))
            conclude(&gpu->ooms, oom, has_recovered);
}

void ooms_see_success(struct gpu *gpu, const struct space *space, uint64_t bytes, uint32_t stack)
{
    if (gpu->ooms.awaiting_retry)
        conclude_all(gpu, space, retried(gpu, space, bytes, stack));
}

static const struct oom *last_unrecovered(const struct ooms *ooms)
{
    const struct oom *last = NULL;
    vector_for_each (oom, &ooms->list)
        if (!oom->record.recovered)
            last = oom;
    return last;
}

/* Spares the last unrecovered one, and the one that its retry's success would make so. */
static void forget_an_old_oom(struct ooms *ooms)
{
    const struct oom *spared = NULL;
    vector_for_each (oom, &ooms->list)
        if (!oom->record.recovered && !oom->awaits_retry)
            spared = oom;
    struct oom *old = &ooms->list.items[FIRST_OOMS];
    while (old == spared || old == last_unrecovered(ooms))
        old++;
    ooms->awaiting_retry -= old->awaits_retry;
    memmove(old, old + 1, (ooms->list.items + --ooms->list.count - old) * sizeof *old);
}

/* A retry takes the mark of the failure it repeats; any other leaves the last unrecovered one's. */
static enum mark_id choose_mark(const struct ooms *ooms, const struct oom *repeated)
{
    if (repeated)
        return repeated->record.mark;
    const struct oom *last = last_unrecovered(ooms);
    return last && last->record.mark == MARK_OOM_A ? MARK_OOM_B : MARK_OOM_A;
}

void oom_consider_block(struct oom *oom, struct capture_oom_block block)
{
    int at = oom->largest_count;
    if (at < OOM_BLOCKS)
        oom->largest_count++;
    for (; at > 0 && oom->largest[at - 1].bytes < block.bytes; at--)
        if (at < OOM_BLOCKS)
            oom->largest[at] = oom->largest[at - 1];
    if (at < OOM_BLOCKS)
        oom->largest[at] = block;
}

static struct oom *add(struct gpu *gpu, const struct memory_action *action,
                       const struct space *space, int ordinal)
{
    struct ooms *ooms = &gpu->ooms;
    const struct oom *repeated = retried(gpu, space, action->bytes, action->stack);
    enum mark_id mark = choose_mark(ooms, repeated);
    if (!repeated)
        conclude_all(gpu, space, false);
    vector_for_each (each, &gpu->core->spaces)
        space_take_mark(gpu->core, *each, mark);
    breakdown_mark_all(gpu, mark);
    if (ooms->list.count == KEPT_OOMS)
        forget_an_old_oom(ooms);

    const struct device *device =
        ordinal >= 0 && ordinal < MAX_DEVICES ? gpu->devices.by_ordinal[ordinal] : NULL;
    (void)vector_reserve(&ooms->list, ooms->list.count + 1);
    struct oom *oom = memset(&ooms->list.items[ooms->list.count++], 0, sizeof *oom);
    oom->record = (struct capture_oom){
        .id = ooms->count++,
        .time_ns = gpu->core->time_ns,
        .thread = gpu->core->thread,
        .kind = space->kind,
        .device = ordinal,
        .pool = capture_string(space->pool),
        .requested_bytes = request_figure(action->bytes),
        .live_bytes = space->ledger.live.bytes,
        .free_bytes = device ? device->free_bytes : CAPTURE_UNKNOWN,
        .reserved_bytes = CAPTURE_UNKNOWN,
        .largest_gap_bytes = CAPTURE_UNKNOWN,
        .stack = action->stack,
        .scope = gpu->core->scope,
        .mark = mark,
    };
    oom->space = space;
    oom->refused_bytes = action->bytes;
    oom->awaits_retry = oom->is_changed = true;
    ooms->awaiting_retry++;
    return oom;
}

struct capture_oom *ooms_add_cuda(struct gpu *gpu, const struct memory_action *action,
                                  const struct gpu_failure *failure)
{
    enum space_kind kind = action->kind;
    const struct space *space =
        space_get(gpu->core, kind, kind == KIND_DEVICE ? failure->device : NO_DEVICE, NULL);
    struct oom *oom = add(gpu, action, space, failure->device);
    oom->record.call = capture_string(failure->call);
    for (enum index index = 0; index < INDEX_COUNT; index++)
        blocks_for_each (block, &gpu->blocks, index)
            if (block->space == space)
                oom_consider_block(
                    oom, (struct capture_oom_block){space->id, block->node.key, block->bytes,
                                                    block->allocated_ns, block->stack});
    gpu->ooms.cuda_total++;
    return &oom->record;
}

static void add_to_free(struct capture_oom *record, int64_t bytes)
{
    if (is_known(record->free_bytes))
        record->free_bytes += bytes;
}

void ooms_add_attempt(struct gpu *gpu, const struct memory_action *action,
                      const struct gpu_failure *failure, uint64_t granted_bytes)
{
    struct capture_oom *record = ooms_add_cuda(gpu, action, failure);
    record->requested_bytes = request_figure(action->bytes + granted_bytes);
    add_to_free(record, (int64_t)granted_bytes);
}

int64_t ooms_withdraw_last(struct gpu *gpu)
{
    struct ooms *ooms = &gpu->ooms;
    struct oom *oom = &ooms->list.items[--ooms->list.count];
    ooms->count--;
    ooms->cuda_total--;
    ooms->awaiting_retry -= oom->awaits_retry;
    add_to_free(&oom->record, (int64_t)oom->refused_bytes - oom->record.requested_bytes);
    return oom->record.free_bytes;
}

struct oom *ooms_add_pool(struct gpu *gpu, const struct memory_action *action,
                          const struct space *space)
{
    struct oom *oom = add(gpu, action, space, space->device);
    /* The pool has given up, so its next request to the driver is no retry, whatever its size. */
    vector_for_each (asked, &gpu->core->spaces)
        if ((*asked)->kind != KIND_POOL &&
            ((*asked)->device == space->device || (*asked)->device == NO_DEVICE))
            conclude_all(gpu, *asked, false);
    return oom;
}

void ooms_describe_last(struct gpu *gpu, const struct tensor_shape *shape)
{
    struct oom *last = NULL;
    vector_for_each (oom, &gpu->ooms.list)
        last = oom->record.thread == gpu->core->thread ? oom : last;
    if (!last)
        return;
    memcpy(&last->shape, shape, tensor_shape_bytes(shape));
    last->has_shape = last->is_changed = true;
}
