#include "report/analysis/holders.h"

#include "report/analysis/ooms.h"

#include <sys/param.h>

const struct holder_search *process_search(const struct process *process)
{
    const struct oom *oom = process_final_oom(process);
    const struct holder_search *largest = NULL, *after_oom = NULL;
    array_for_each (search, &process->searches) {
        if (!largest || search->bytes > largest->bytes ||
            (search->bytes == largest->bytes && search->time_ns > largest->time_ns))
            largest = search;
        if (oom && search->time_ns >= oom->time_ns && search->bytes &&
            (!after_oom || search->time_ns < after_oom->time_ns))
            after_oom = search;
    }
    return after_oom ?: largest;
}

static struct leak_holders weigh(const struct holder_search *search, const struct space *space,
                                 const struct table *sites)
{
    struct leak_holders found = {.search = search};
    array_for_each (holder, &search->holders) {
        int64_t bytes = 0;
        array_for_each (site, &holder->sites)
            if (process_space(space->process, site->space) == space &&
                table_get(sites, (uintptr_t)&space->sites.items[site->site]))
                bytes += site->bytes;
        found.seen_bytes += bytes;
        if (bytes <= found.largest[1].bytes)
            continue;
        bool is_first = bytes > found.largest[0].bytes;
        found.largest[1] = found.largest[0];
        found.largest[!is_first].holder = holder;
        found.largest[!is_first].bytes = bytes;
    }
    return found;
}

struct leak_holders leak_holders(const struct leak *leak)
{
    SCOPED struct table sites = {0};
    array_for_each (growth, &leak->sites)
        table_add(&sites, (uintptr_t)growth->site);
    struct leak_holders best = {0};
    array_for_each (search, &leak->space->process->searches) {
        struct leak_holders found = weigh(search, leak->space, &sites);
        /* An earlier search may have seen through what this one could not. */
        bool is_blind =
            search->gaps && found.seen_bytes && found.largest->holder->kind == HOLDER_UNEXPLAINED;
        best = found.seen_bytes > best.seen_bytes && !is_blind ? found : best;
    }
    /* Any healthy step has a block or two of the same sites. */
    bool saw_leak = best.seen_bytes >= leak->held.bytes / MAX(leak->held.blocks, 1) *
                                           MIN(leak->held.blocks, LEAST_REPEATS) / 2;
    return saw_leak ? best : (struct leak_holders){0};
}
