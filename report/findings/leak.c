/* Memory that keeps growing. */
#include "report/findings/rules.h"

#include "report/analysis/fold.h"
#include "report/analysis/opaque.h"
#include "report/analysis/pools.h"
#include "report/analysis/stack_quality.h"

/* A smaller leak is a finding only if it is this share of its space. */
enum { LEAST_BYTES = 1 << 20, LEAST_SHARE = 10, LARGEST_ROWS = 2, BRIEF_NS = 100000000 };

static const char *next_step(const struct leak *leak)
{
    if (stack_coarse_pool(leak->stack))
        return stack_coarse_pool(leak->stack)->next_step;
    if (site_sums_callers(leak->sites.items->site))
        return "This stack was shortened; GPUMEMTRACE_HOST=exact shows who calls it.";
    if (pool_facts(leak->space)->on_leak)
        return pool_facts(leak->space)->on_leak;
    if (leak->was_freed || (leak->stack && leak->stack->has_python))
        return "Look for a list, map or cache that keeps what this line makes, and bound it.";
    return "Free each block after its use, or reuse one. If all are needed, bound their number.";
}

static struct phrase place_phrase(const struct leak *leak)
{
    const struct space *space = leak->space;
    array_for_each (device, &space->process->devices)
        if (device->ordinal == space->device && device->capacity_bytes > 0)
            return phrase_of(", %s of GPU %d,",
                             share_words(leak->held.bytes, device->capacity_bytes).text,
                             device->ordinal);
    return phrase_of("%s", "");
}

/* A rate for each second would mislead about a loop that took a millisecond. */
static struct phrase rate_phrase(const struct leak *leak)
{
    int64_t lasted_ns = leak->sites.items->until_ns - leak->sites.items->since_ns, bytes = 0;
    if (lasted_ns >= BRIEF_NS)
        return phrase_of("%s a second", size_words(leak->per_second).text);
    array_for_each (growth, &leak->sites)
        bytes += growth->bytes;
    return phrase_of("%s in %s", size_words(bytes).text, time_words(lasted_ns).text);
}

static void add_lines(struct finding *finding, const struct leak *leak)
{
    const struct space *space = leak->space;
    SCOPED struct reading held = {.sites = allocate(space->sites.count, sizeof *held.sites)};
    array_for_each (growth, &leak->sites)
        held.sites[growth->site - space->sites.items] = growth->last;
    SCOPED struct ranking rows = reading_rows(space, &held);
    if (rows.count < 2 || !leak->line) {
        add_line(finding, "allocated at", space, leak->stack);
    } else {
        if (!leak->has_other_lines)
            add_summary(finding, "allocated under", symbol_label(leak->line));
        add_rows(finding, &rows, LARGEST_ROWS);
    }
    held.tensors = space->tensors[MARK_PEAK];
    add_largest_tensors(finding, space, &held);
}

struct finding *add_leak_finding(struct inquiry *inquiry, const struct leak *leak)
{
    const struct space *space = leak->space;
    array_for_each (growth, &leak->sites)
        table_add(&inquiry->explained, (uintptr_t)growth->site);
    struct finding *finding =
        add_finding(inquiry, FINDING_LEAK, space->name, leak->held.bytes, leak->stack);
    add_lines(finding, leak);
    const struct holder *holder = add_leak_holders(inquiry, finding, leak);
    /* A program that gathers its results and then lets go of them looks just the same. */
    bool may_be_meant = leak->was_freed && !holder_is_accident(holder);
    const char *leak_words = may_be_meant ? "A possible leak" : "A leak";
    finding->title =
        pool_is_builtin(space)
            ? sentence(inquiry, "%s of %s%s", leak_words,
                       space->memory == KIND_PINNED ? "pinned " : "", pool_facts(space)->noun)
        : space->pool ? sentence(inquiry, "%s in the pool %s", leak_words, space->pool)
                      : sentence(inquiry, "%s of %s", leak_words, memory_words(space->kind));
    finding->evidence =
        sentence(inquiry, "%s in %s%s %s by %s%s%s%s.", size_words(leak->held.bytes).text,
                 counted_words(leak->held.blocks, "block").text, place_phrase(leak).text,
                 inquiry->process->ended == ENDED_RUNNING ? "is growing" : "was still growing",
                 rate_phrase(leak).text, sampled_remark(space->is_sampled),
                 leak->was_freed ? ", and was freed only as the program ended" : "",
                 stale_remark(process_may_be_stale(space->process)));
    const char *step = holder_next_step(inquiry, holder) ?: next_step(leak);
    finding->next_step = sentence(
        inquiry, "%s%s", step,
        may_be_meant ? " If the program is meant to gather it all, nothing is wrong." : "");
    return finding;
}

static void find_unexplained_growth(struct inquiry *inquiry, const struct device *device)
{
    struct finding *finding =
        add_finding(inquiry, FINDING_LEAK, sentence(inquiry, "device:%d", device->ordinal),
                    device->unexplained_growth_bytes, NULL);
    finding->title = sentence(inquiry, "A leak of GPU memory that no call explains");
    finding->evidence =
        sentence(inquiry, "Unexplained memory on GPU %d keeps growing: %s since %s.",
                 device->ordinal, change_words(device->unexplained_growth_bytes).text,
                 time_words(device->unexplained_growth_since_ns).text);
    finding->next_step = "Look for streams, events, graphs or library handles that are made over "
                         "and over, and never destroyed.";
}

void find_leaks(struct inquiry *inquiry)
{
    SCOPED struct leaks leaks = process_leaks(inquiry->process, false);
    array_for_each (leak, &leaks)
        if (!*table_place_of(&inquiry->explained, (uintptr_t)leak->sites.items->site) &&
            (leak->held.bytes >= LEAST_BYTES ||
             leak->held.bytes >= space_peak(leak->space) / LEAST_SHARE))
            add_leak_finding(inquiry, leak);
    array_for_each (device, &inquiry->process->devices)
        if (device->is_selected && device->unexplained_growth_bytes > 0)
            find_unexplained_growth(inquiry, device);
}
