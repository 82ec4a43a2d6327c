#include "report/view/findings.h"

#include "common/torch.h"
#include "report/analysis/stack_quality.h"
#include "report/view/phrases.h"

#include <string.h>
#include <sys/param.h>

/* PyTorch rounds a segment up, by this much at most. */
enum { TORCH_ROUNDING_BYTES = 20 << 20 };

static const struct phrase nothing;

/* Tells a pool's fragmentation from its being full. */
static struct phrase find_oom_cause(const struct subject *subject)
{
    const struct oom *oom = subject->oom;
    if (!oom->pool || !oom_has_size(oom) || oom->reserved_bytes < 0 || oom->live_bytes < 0)
        return nothing;
    bool is_torch = strcmp(oom->pool, TORCH_POOL) == 0;
    uint64_t unused = MAX(oom->reserved_bytes - oom->live_bytes, 0), room = MAX(oom->free_bytes, 0);
    if (is_torch && room > TORCH_ROUNDING_BYTES &&
        room - TORCH_ROUNDING_BYTES >= oom->requested_bytes)
        return phrase_of(
            "The GPU had room, so a limit such as torch's memory fraction may have refused it.");
    if (oom->largest_gap_bytes >= 0 && (uint64_t)oom->largest_gap_bytes >= oom->requested_bytes)
        return phrase_of(
            "That gap was large enough, but may belong to another stream or size class.");
    if (unused + room >= oom->requested_bytes && unused)
        return phrase_of("Fragmentation: its cache had %s unused, which with the %s free would be "
                         "enough, but is in pieces%s",
                         size_words((int64_t)unused).text, size_words((int64_t)room).text,
                         is_torch ? "; try PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True" : ".");
    if (oom->free_bytes < 0)
        return nothing;
    return phrase_of(
        "Not fragmentation: its unused cache, %s, and the free memory together were too little.",
        size_words((int64_t)unused).text);
}

static struct phrase find_spill(const struct subject *subject)
{
    if (!subject->breakdown->spilled_bytes)
        return nothing;
    return phrase_of("At least %s did not fit, and spilled into system memory, which is far slower",
                     size_words(subject->breakdown->spilled_bytes).text);
}

static struct phrase find_limit(const struct subject *subject)
{
    if (subject->device->limit_bytes <= 0)
        return nothing;
    return phrase_of("A limit, such as MPS sets, allows this process only %s of this GPU",
                     size_words(subject->device->limit_bytes).text);
}

static struct phrase find_imports(const struct subject *subject)
{
    if (subject->device->imported_peak_bytes <= 0)
        return nothing;
    return phrase_of("Imported, and charged to the exporter: %s at most, %s at the end",
                     size_words(subject->device->imported_peak_bytes).text,
                     size_words(subject->device->imported_bytes).text);
}

static struct phrase find_unexplained_growth(const struct subject *subject)
{
    if (subject->device->unexplained_growth_bytes <= 0)
        return nothing;
    return phrase_of("Unexplained memory keeps growing: %s since %s",
                     change_words(subject->device->unexplained_growth_bytes).text,
                     time_words(subject->device->unexplained_growth_since_ns).text);
}

static struct phrase find_missing_end(const struct subject *subject)
{
    const struct process *process = subject->process;
    if (process->has_failed)
        return phrase_of("Tracking stopped at %s; what the program did after that is missing.",
                         time_words(process->last_ns).text);
    if (process->is_complete || process->ended == ENDED_RUNNING)
        return nothing;
    return phrase_of("The process did not finish its capture, so its last moments may be missing.");
}

static struct phrase find_untracked_host(const struct subject *subject)
{
    if (subject->process->host_mode != HOST_OFF ||
        !filters_admit_space_name(subject->filters, "host"))
        return nothing;
    return phrase_of("Host memory was not tracked (GPUMEMTRACE_HOST=off).");
}

static struct phrase find_cut_stacks(const struct subject *subject)
{
    struct stack_quality quality = process_stack_quality(subject->process);
    if (!quality.by_end[STACK_CUT])
        return nothing;
    bool has_tried = false;
    array_for_each (setting, &subject->process->settings)
        has_tried |= ends_with(*setting, "UNWIND=libunwind");
    return phrase_of("%s of allocations have a stack that was cut short%s.",
                     share_words(quality.by_end[STACK_CUT], quality.allocations).text,
                     has_tried ? "" : "; try GPUMEMTRACE_UNWIND=libunwind");
}

/* Imports in Python run deep; a few such stacks are no news. */
static struct phrase find_deep_stacks(const struct subject *subject)
{
    struct stack_quality quality = process_stack_quality(subject->process);
    if (quality.by_end[STACK_AT_DEPTH] <= quality.allocations / 10)
        return nothing;
    return phrase_of("%s of allocations have a stack deeper than GPUMEMTRACE_DEPTH.",
                     share_words(quality.by_end[STACK_AT_DEPTH], quality.allocations).text);
}

static struct phrase find_short_stacks(const struct subject *subject)
{
    const struct space *host = process_find_space(subject->process, KIND_HOST, NO_DEVICE, NULL);
    if (!host || !host->is_selected)
        return nothing;
    int64_t allocations = 0, bytes = 0;
    array_for_each (site, &host->sites) {
        allocations += site_stack_end(site) == STACK_SHORT ? site->allocations : 0;
        bytes += site_stack_end(site) == STACK_SHORT ? site->at_peak.bytes : 0;
    }
    if (!allocations)
        return nothing;
    return phrase_of("Stacks were shortened for %s of host allocations, which held %s at the peak. "
                     "A row marked [short stack] sums many callers%s.",
                     share_words(allocations, host->allocations).text, size_words(bytes).text,
                     subject->process->host_mode == HOST_AUTO
                         ? "; GPUMEMTRACE_HOST=exact tells more of them apart"
                         : "");
}

/* Those of one topic are shown in this order. */
static const struct rule {
    enum topic topic;
    struct phrase (*find)(const struct subject *subject);
    bool is_alarming;
} rules[] = {
    {ABOUT_OOM, .find = find_oom_cause},
    {ABOUT_BREAKDOWN, .find = find_spill, .is_alarming = true},
    {ABOUT_DEVICE, .find = find_limit},
    {ABOUT_DEVICE, .find = find_imports},
    {ABOUT_DEVICE, .find = find_unexplained_growth, .is_alarming = true},
    {ABOUT_PROCESS, .find = find_missing_end},
    {ABOUT_PROCESS, .find = find_untracked_host},
    {ABOUT_PROCESS, .find = find_cut_stacks},
    {ABOUT_PROCESS, .find = find_deep_stacks},
    {ABOUT_PROCESS, .find = find_short_stacks},
};

struct findings subject_findings(struct subject subject)
{
    struct findings findings = {0};
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        struct phrase found = rule->topic == subject.topic ? rule->find(&subject) : nothing;
        if (*found.text)
            array_push(&findings,
                       {intern(&subject.process->run->strings, found.text), rule->is_alarming});
    }
    return findings;
}

static void add_new_notes(struct findings *notes, struct table *said, const struct process *process)
{
    array_for_each (note, &process->notes)
        if (table_add(said, (uintptr_t)*note))
            array_push(notes, {.text = *note});
}

struct findings run_notes(const struct process *leader, const struct filters *filters)
{
    struct findings notes =
        subject_findings((struct subject){ABOUT_PROCESS, filters, .process = leader});
    SCOPED struct table said = {0};
    add_new_notes(&notes, &said, leader);
    run_for_each_process (process, leader->run)
        add_new_notes(&notes, &said, process);
    return notes;
}

void warn_of_caveats(struct run *run)
{
    run_for_each_process (process, run) {
        array_for_each (note, &process->notes)
            run_warn(run, "%s", *note);
        array_for_each (space, &process->spaces)
            if (space->is_selected && space->is_sampled)
                run_warn(run, "the figures for %s are estimated from samples", space->name);
    }
}
