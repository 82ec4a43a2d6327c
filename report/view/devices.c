#include "report/view/devices.h"

#include "report/base/words.h"

#include <string.h>

bool process_used_cuda(const struct process *process)
{
    const struct capture_probe *probe = &process->probe;
    return process->devices.count || probe->allocations_total > 0 || probe->oom_total > 0 ||
           probe->kernels_total > 0;
}

static bool has_allocations(const struct process *process, const struct device *device)
{
    const struct space *space = process_find_space(process, KIND_DEVICE, device->ordinal, NULL);
    return space && space_peak(space);
}

bool device_was_used(const struct process *process, const struct device *device)
{
    return process_has_context(process, device->ordinal) || has_allocations(process, device) ||
           device->imported_peak_bytes > 0;
}

struct device_story device_story(const struct process *process, const struct device *device,
                                 const struct filters *filters)
{
    struct moment moment = has_allocations(process, device) ? filters->at : filters_until(filters);
    struct device_story story = {.breakdown = device_breakdown(process, device->ordinal, moment)};
    story.is_idle = filters->at.kind == MOMENT_PEAK && !story.breakdown.held_bytes;
    return story;
}

static bool read_alike(const struct breakdown *a, const struct breakdown *b)
{
    bool is_alike = a->shares.count == b->shares.count;
    for (size_t i = 0; is_alike && i < a->shares.count; i++) {
        const struct share *x = &a->shares.items[i], *y = &b->shares.items[i];
        is_alike = strcmp(x->owner, y->owner) == 0 &&
                   strcmp(size_words(x->bytes).text, size_words(y->bytes).text) == 0;
    }
    return is_alike;
}

struct oom_story oom_story(const struct process *process, const struct filters *filters)
{
    struct oom_story story = {0};
    array_for_each (oom, &process->ooms) {
        if (!oom->is_selected)
            continue;
        *(oom->is_recovered ? &story.recovered : &story.fatal) = oom;
        ++*(oom->is_recovered ? &story.recovered_count : &story.fatal_count);
    }
    if (story.fatal && story.fatal->kind != KIND_PINNED && filters->at.kind != MOMENT_OOM)
        story.holders = oom_breakdown(process, story.fatal);
    if (story.holders.shares.count) {
        SCOPED struct breakdown shown = device_breakdown(process, story.fatal->device, filters->at);
        story.is_held_as_shown = read_alike(&story.holders, &shown);
    }
    return story;
}
