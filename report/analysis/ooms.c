#include "report/analysis/ooms.h"

const struct space *oom_space(const struct process *process, const struct oom *oom)
{
    bool has_device = oom->kind == KIND_DEVICE || oom->kind == KIND_POOL;
    return process_find_space(process, oom->kind, has_device ? oom->device : NO_DEVICE, oom->pool);
}

const struct oom *process_final_oom(const struct process *process)
{
    const struct oom *oom = process_fatal_oom(process);
    if (!oom || (!process->is_kernel && (process->ended != ENDED_EXIT || process->exit_status)))
        return oom;
    const struct space *space = oom_space(process, oom);
    for (size_t i = 1; space && i < space->timeline.count; i++) {
        const struct point *point = &space->timeline.items[i];
        if (point->last_ns > oom->time_ns &&
            (point->first_ns > oom->time_ns
                 ? point->high_bytes > point[-1].last_bytes
                 : point->last_bytes > point->low_bytes && point->last_bytes > oom->live_bytes))
            return NULL;
    }
    return oom;
}
