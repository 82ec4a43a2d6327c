#include "report/model/model.h"

#include "report/base/memory.h"
#include "report/base/words.h"

#include <string.h>

void oom_deinit(struct oom *oom)
{
    free(oom->largest_blocks.items);
    free(oom->survivors.items);
}

void process_deinit(struct process *process)
{
    array_for_each (space, &process->spaces) {
        for (int mark = 0; mark < MARK_COUNT; mark++)
            free(space->marks[mark].sites);
        free(space->sites.items);
        free(space->timeline.items);
        free(space->snapshots.items);
        free(space->snapshot_sites.items);
    }
    resident_deinit(&process->resident);
    array_for_each (device, &process->devices)
        free(device->footprint.items);
    array_for_each (oom, &process->ooms)
        oom_deinit(oom);
    array_for_each (scope, &process->scopes)
        free(scope->usage.items);
    free((void *)process->command.items);
    free((void *)process->settings.items);
    free((void *)process->notes.items);
    free(process->spaces.items);
    free(process->devices.items);
    free(process->contexts.items);
    free(process->backings.items);
    array_for_each (table, &process->tensor_tables)
        free(table->rows.items);
    free(process->tensor_tables.items);
    array_for_each (search, &process->searches)
        holder_search_deinit(search);
    free(process->searches.items);
    free(process->layout.items);
    free(process->breakdowns.items);
    free(process->ooms.items);
    free(process->errors.items);
    free(process->kernels.items);
    free(process->scopes.items);
    free(process->scope_spans.items);
    if (process->session) {
        array_for_each (space, &process->session->spaces)
            free(space->survivors.items);
        free(process->session->spaces.items);
    }
    free((void *)process->frames.items);
}

void run_warn(struct run *run, const char *format, ...)
{
    char line[8192];
    PRINT_ARGUMENTS(line, sizeof line, format);
    const char *warning = intern(&run->strings, line);
    array_for_each (earlier, &run->warnings)
        if (*earlier == warning)
            return;
    array_push(&run->warnings, warning);
}

const struct space *process_space(const struct process *process, int64_t id)
{
    return id >= 0 && (size_t)id < process->spaces.count ? &process->spaces.items[id] : NULL;
}

const struct space *process_find_space(const struct process *process, enum space_kind kind,
                                       int device, const char *pool)
{
    array_for_each (space, &process->spaces)
        if (space->kind == kind && space->device == device &&
            (kind != KIND_POOL || (pool && strcmp(space->pool, pool) == 0)))
            return space;
    return NULL;
}

const struct scope *process_scope(const struct process *process, int64_t id)
{
    return id > 0 && (size_t)id <= process->scopes.count ? &process->scopes.items[id - 1] : NULL;
}

const struct scope *process_selected_scope(const struct process *process, int64_t id)
{
    const struct scope *scope = process_scope(process, id);
    return scope && scope->is_selected ? scope : NULL;
}

const char *process_scope_path(const struct process *process, int64_t id)
{
    const struct scope *scope = process_scope(process, id);
    return scope ? scope->path : NULL;
}

bool process_has_context(const struct process *process, int device)
{
    array_for_each (context, &process->contexts)
        if (context->device == device)
            return true;
    return false;
}

const struct oom *process_fatal_oom(const struct process *process)
{
    const struct oom *last = NULL;
    array_for_each (oom, &process->ooms)
        if (!oom->is_recovered)
            last = oom;
    return last;
}

const char *ended_name(enum capture_ended ended)
{
    static const char *const names[] = {
        [ENDED_RUNNING] = "running",
        [ENDED_EXIT] = "exit",
        [ENDED_EXEC] = "exec",
        [ENDED_KILLED] = "killed",
    };
    return names[ended];
}

const char *detail_name(enum capture_detail detail)
{
    static const char *const names[DETAIL_COUNT] = {
        [DETAIL_SITES] = "sites",   [DETAIL_EVENTS] = "events",   [DETAIL_COUNTS] = "counts",
        [DETAIL_SCOPES] = "scopes", [DETAIL_HISTORY] = "history",
    };
    return names[detail];
}

const char *transfer_direction_name(enum transfer_direction direction)
{
    static const char *const names[TRANSFER_DIRECTION_COUNT] = {
        [TRANSFER_HOST_TO_DEVICE] = "host_to_device",
        [TRANSFER_DEVICE_TO_HOST] = "device_to_host",
        [TRANSFER_DEVICE_TO_DEVICE] = "device_to_device",
        [TRANSFER_HOST_TO_HOST] = "host_to_host",
    };
    return names[direction];
}

const char *run_space_names(struct run *run)
{
    char names[512] = "";
    SCOPED struct table seen = {0};
    run_for_each_process (process, run) {
        array_for_each (space, &process->spaces) {
            size_t used = strlen(names);
            if (table_add(&seen, (uintptr_t)space->name))
                snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", space->name);
        }
    }
    return intern(&run->strings, *names ? names : "none");
}
