/* Much memory in a pool that we cannot see into. */
#include "report/findings/rules.h"

#include "report/analysis/opaque.h"
#include "report/analysis/trail.h"
#include "report/view/standing.h"

#include <string.h>
#include <sys/param.h>

enum { LEAST_BYTES = 64 << 20, LEAST_SHARE = 4 };

/* Imports are not the user's to change, and a leak's finding has said how to see inside. */
static bool is_no_news(const struct site *site, void *context)
{
    struct inquiry *inquiry = context;
    SCOPED struct trail trail = stack_trail(inquiry->run, site->stack);
    return trail.is_import || table_get(&inquiry->explained, (uintptr_t)site);
}

/* Unexplained memory counts against a pool only as far as no other block could have had it. */
static int64_t least_resident_bytes(struct inquiry *inquiry, const struct opaque_pool *pool)
{
    const struct process *process = inquiry->process;
    const int64_t *owners = process->resident.peak.owners;
    int64_t bytes = opaque_surveyed_bytes(process, pool), rival_bytes = 0;
    array_for_each (space, &process->spaces) {
        if (space->kind == KIND_HOST)
            rival_bytes += MAX(space_peak(space) - owners[OWNER_HEAP], 0);
        for (size_t i = 0; space->kind == KIND_MMAP && i < space->sites.count; i++) {
            const struct site *site = &space->sites.items[i];
            if (site->at_peak.bytes && stack_opaque_pool(site->stack) != pool &&
                !is_no_news(site, inquiry))
                rival_bytes += site->at_peak.bytes;
        }
    }
    return bytes + MAX(owners[OWNER_UNEXPLAINED] - rival_bytes, 0);
}

static const char *next_step(const struct process *process, const struct opaque_pool *pool)
{
    array_for_each (setting, &process->settings)
        if (ends_with(*setting, "POOLS=bypass") && strstr(pool->next_step, "POOLS=bypass, which"))
            return "GPUMEMTRACE_POOLS=bypass did not turn it off. Its switch was set already, or "
                   "the program changes or ignores that, as python -I does.";
    return pool->next_step;
}

static void judge(struct inquiry *inquiry, const struct space *space,
                  const struct opaque_holding *holding)
{
    const struct process *process = inquiry->process;
    bool is_on_host = kind_is_of_host(space->kind);
    int64_t resident = process->resident.peak.bytes;
    int64_t bytes = is_on_host ? opaque_resident_bytes(process, holding) : holding->bytes;
    int64_t whole = !is_on_host ? space_peak(space)
                    : resident
                        ? resident
                        : process_peak(process, KIND_HOST) + process_peak(process, KIND_MMAP);
    int64_t least =
        is_on_host && resident ? MIN(bytes, least_resident_bytes(inquiry, holding->pool)) : bytes;
    if (least < LEAST_BYTES || least < whole / LEAST_SHARE)
        return;
    const struct opaque_pool *pool = holding->pool;
    struct finding *finding = add_finding(inquiry, FINDING_OPAQUE_POOL, space->name, bytes,
                                          pool->is_fine_grained ? holding->stack : NULL);
    finding->title = sentence(inquiry, "Much %s is in %s, which is opaque",
                              memory_words(space->kind), pool->name);
    struct phrase evidence = phrase_of("It took %s", size_words(holding->bytes).text);
    if (is_on_host && resident)
        phrase_add(&evidence, ", and held up to %s of the %s resident", size_words(bytes).text,
                   size_words(resident).text);
    else if (space->device != NO_DEVICE)
        phrase_add(&evidence, " on GPU %d", space->device);
    finding->evidence = sentence(
        inquiry, "%s. %s", evidence.text,
        pool->is_fine_grained
            ? "Only the lines that made it grow are known, not those whose objects are in it."
            : "How much of that is in use, and by which lines, cannot be seen from outside.");
    if (pool->is_fine_grained)
        add_line(finding, "it grew most at", space, holding->stack);
    finding->next_step = next_step(process, pool);
}

void find_opaque_pools(struct inquiry *inquiry)
{
    array_for_each (space, &inquiry->process->spaces) {
        if (!space->is_selected || space_peak(space) < LEAST_BYTES)
            continue;
        SCOPED struct opaque_holdings holdings = space_opaque_holdings(space, is_no_news, inquiry);
        array_for_each (holding, &holdings)
            judge(inquiry, space, holding);
    }
}
