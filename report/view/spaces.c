#include "report/view/spaces.h"

#include "report/analysis/ooms.h"
#include "report/analysis/pools.h"
#include "report/view/standing.h"

const enum space_kind kinds_by_interest[KIND_COUNT] = {
    KIND_POOL, KIND_DEVICE, KIND_MANAGED, KIND_PINNED, KIND_HOST, KIND_MMAP, KIND_SHARED};

static const int menu_places[KIND_COUNT] = {
    [KIND_DEVICE] = 0, [KIND_POOL] = 1, [KIND_MANAGED] = 2, [KIND_PINNED] = 3,
    [KIND_HOST] = 4,   [KIND_MMAP] = 5, [KIND_SHARED] = 6};

#define BY_KIND COMPARE(menu_places[(*x)->kind], menu_places[(*y)->kind])
ORDER(by_first_use, const struct space *, BY_KIND ?: COMPARE(*x, *y));
ORDER(by_device, const struct space *, BY_KIND ?: COMPARE((*x)->device, (*y)->device) ?: COMPARE(*x, *y));

struct space_menu process_space_menu(const struct process *process, bool is_by_device)
{
    struct space_menu menu = {0};
    array_for_each (space, &process->spaces)
        if (space->is_selected)
            array_push(&menu, space);
    array_sort(&menu, is_by_device ? by_device : by_first_use);
    return menu;
}

const struct space *menu_leading_space(const struct space_menu *menu, bool needs_peak)
{
    const struct space *best = NULL;
    array_for_each (place, menu) {
        const struct space *space = *place;
        if (needs_peak && !space_peak(space))
            continue;
        if (!best || (best->kind == KIND_DEVICE && space == largest_pool_in(best)) ||
            (space->kind == KIND_DEVICE && space_peak(space) > space_peak(best)))
            best = space;
    }
    return best || !menu->count ? best : menu->items[0];
}

const struct space *process_leading_space(const struct process *process)
{
    const struct oom *oom = process_final_oom(process);
    const struct space *asked = oom ? oom_space(process, oom) : NULL;
    if (asked && asked->is_selected && space_peak(asked))
        return largest_pool_in(asked) ?: asked;
    SCOPED struct space_menu menu = process_space_menu(process, true);
    return menu_leading_space(&menu, true);
}

const char *reading_drop_segments(const struct space *space, struct reading *reading)
{
    const char *dropped = NULL;
    for (size_t i = 0; reading->sites && largest_pool_in(space) && i < space->sites.count; i++) {
        const struct space *pool =
            reading->sites[i].bytes ? site_pool(space, &space->sites.items[i]) : NULL;
        if (!pool || !pool->is_selected)
            continue;
        reading->bytes -= reading->sites[i].bytes;
        reading->sites[i] = (struct holding){0};
        dropped = !dropped || dropped == pool_title(pool) ? pool_title(pool) : "its pools";
    }
    return dropped;
}

enum leftover space_leftover(const struct space *space)
{
    SCOPED struct reading left = space_read_unfreed(space);
    if (!left.bytes)
        return LEFT_NOTHING;
    array_for_each (site, &space->sites)
        if (site->at_reset.bytes || site->live.bytes != site->at_peak.bytes)
            return LEFT_OTHER_SITES;
    /* Its peak is shown without the segments. */
    return largest_pool_in(space) ? LEFT_OTHER_SITES : LEFT_THE_PEAK;
}

bool host_space_is_main(const struct space *space)
{
    bool is_minor = (space->kind == KIND_MMAP || space->kind == KIND_SHARED) &&
                    space_peak(space) < process_peak(space->process, KIND_HOST);
    return !is_minor && !process_gpu_peak(space->process);
}

bool space_has_interpreter_leftovers(const struct space *space)
{
    array_for_each (site, &space->sites)
        if (site->stack && site->stack->has_python)
            return space->memory != KIND_PINNED;
    return false;
}
