/* Resident memory that no live block explains. */
#include "report/findings/rules.h"

#include "report/view/resident.h"

#include <sys/param.h>

enum { LEAST_BYTES = 64 << 20, LEAST_SHARE = 4, LARGEST_ROWS = 2, IDLE_NS = 1000000000 };

static bool is_much(int64_t bytes, int64_t whole)
{
    return bytes >= LEAST_BYTES && bytes >= whole / LEAST_SHARE;
}

static int64_t most_held_since(const struct space *space, int64_t time_ns)
{
    int64_t most = space->live.bytes;
    array_for_each (point, &space->timeline)
        if (point->high_ns >= time_ns)
            most = MAX(most, point->high_bytes);
    return most;
}

/* Freed memory that later blocks reuse is doing its job. So it must lie idle for a while, and the
 * heap must never need it again. */
static const struct account *most_retaining(const struct process *process, const struct space *heap)
{
    const struct account *most = NULL;
    array_for_each (account, &process->resident.history) {
        int64_t bytes = account->owners[OWNER_RETAINED];
        if (!is_much(bytes, account->bytes) || (most && bytes <= most->owners[OWNER_RETAINED]) ||
            account->time_ns + IDLE_NS > process->last_ns)
            continue;
        int64_t needed = most_held_since(heap, account->time_ns) - account->owners[OWNER_HEAP];
        if (needed < bytes / 2 &&
            resident_at(&process->resident, account->time_ns + IDLE_NS)->owners[OWNER_RETAINED] >
                bytes / 2)
            most = account;
    }
    return most;
}

void find_retained_heap(struct inquiry *inquiry)
{
    const struct space *heap = process_find_space(inquiry->process, KIND_HOST, NO_DEVICE, NULL);
    const struct account *account =
        heap && heap->is_selected ? most_retaining(inquiry->process, heap) : NULL;
    if (!account)
        return;
    SCOPED struct reading freed = space_read_mark(heap, MARK_PEAK);
    SCOPED struct reading left =
        space_read(heap, (struct moment){MOMENT_TIME, account->time_ns + IDLE_NS / 2});
    bool is_told = freed.sites && left.sites && freed.time_ns < account->time_ns &&
                   left.time_ns > freed.time_ns;
    for (size_t i = 0; freed.sites && i < heap->sites.count; i++)
        freed.sites[i].bytes = is_told ? MAX(freed.sites[i].bytes - left.sites[i].bytes, 0) : 0;
    SCOPED struct ranking rows = reading_rows(heap, &freed);
    int64_t bytes = account->owners[OWNER_RETAINED];
    ranking_drop_below(&rows, bytes / 10);

    struct finding *finding = add_finding(inquiry, FINDING_RETAINED_HEAP, heap->name, bytes,
                                          rows.count ? rows.items->stack : NULL);
    finding->title = "Freed memory that malloc keeps resident";
    finding->evidence = sentence(
        inquiry,
        "At %s, %s of the %s resident was freed heap, which the program never needed again. "
        "Its live blocks were only %s%s.",
        time_words(account->time_ns).text, size_words(bytes).text, size_words(account->bytes).text,
        size_words(account->owners[OWNER_HEAP]).text, sampled_remark(heap->is_sampled));
    for (size_t i = 0; i < MIN(rows.count, LARGEST_ROWS); i++)
        add_summary(finding,
                    phrase_of("%s came from", size_words(rows.items[i].held.bytes).text).text,
                    rows.items[i].summary);
    finding->next_step =
        "Blocks that live on between the freed ones keep their pages. With glibc, call "
        "malloc_trim(0) after that work; or do the work in a process of its own.";
}

const struct process *forked_from(const struct process *process, int64_t time_ns)
{
    while (process && process->is_fork)
        if ((process = process->parent) && process_account_at(process, time_ns))
            return process;
    return NULL;
}

static int64_t copied_from(const struct inquiry *inquiry, int64_t time_ns, struct account *sites,
                           int64_t *copiers)
{
    int64_t bytes = 0;
    run_for_each_process (process, inquiry->run) {
        const struct account *account = process_account_at(process, time_ns);
        if (!account || !account->owners[OWNER_COPIED] ||
            forked_from(process, time_ns) != inquiry->process)
            continue;
        bytes += account->owners[OWNER_COPIED];
        if (!sites)
            continue;
        ++*copiers;
        const struct resident *resident = &process->resident;
        const struct account *detail =
            resident->peak.owners[OWNER_COPIED] >= resident->latest.owners[OWNER_COPIED]
                ? &resident->peak
                : &resident->latest;
        array_for_each (site, &detail->sites)
            array_push(&sites->sites, *site)->bytes =
                (int64_t)((__int128)site->bytes * account->owners[OWNER_COPIED] /
                          MAX(detail->owners[OWNER_COPIED], account->owners[OWNER_COPIED]));
    }
    return bytes;
}

void find_copies(struct inquiry *inquiry, const struct host *host)
{
    const struct process *parent = inquiry->process;
    int64_t bytes = 0, time_ns = 0, copiers = 0;
    run_for_each_process (process, inquiry->run) {
        /* Each child's own height is a likely moment. */
        const struct account *highest = NULL;
        array_for_each (account, &process->resident.history)
            if (account->owners[OWNER_COPIED] >
                    (highest ? highest->owners[OWNER_COPIED] : 1 << 20) &&
                forked_from(process, account->time_ns) == parent)
                highest = account;
        int64_t then = highest ? copied_from(inquiry, highest->time_ns, NULL, NULL) : 0;
        time_ns = then > bytes ? highest->time_ns : time_ns;
        bytes = MAX(bytes, then);
    }
    if (bytes < LEAST_BYTES)
        return;
    SCOPED_TENANCY struct tenancy job = host_at(host, time_ns);
    if (!is_much(bytes, job.account.bytes))
        return;
    copied_from(inquiry, time_ns, &job.account, &copiers);
    int64_t ignored = 0;
    array_for_each (site, &job.account.sites)
        ignored += site->is_ignored && site->owner == OWNER_COPIED ? site->bytes : 0;
    if (!is_much(bytes - ignored, job.account.bytes))
        return;
    SCOPED struct ranking rows = account_rows(inquiry->run, &job.account, OWNER_COPIED);
    const struct frame *stack = rows.count ? rows.items->stack : NULL;
    struct finding *finding = add_finding(inquiry, FINDING_COPY_ON_WRITE, NULL, bytes, stack);
    finding->title = "Forked workers copy their parent's memory";
    finding->evidence = sentence(
        inquiry, "At %s, %s had copied %s of its pages by writing to them: %s of the job's %s.",
        time_words(time_ns).text, counted_words(copiers, "worker").text, size_words(bytes).text,
        share_words(bytes, job.account.bytes).text, size_words(job.account.bytes).text);
    for (size_t i = 0; i < MIN(rows.count, LARGEST_ROWS) && rows.items[i].held.bytes > bytes / 20;
         i++)
        add_summary(finding, phrase_of("%s from", size_words(rows.items[i].held.bytes).text).text,
                    rows.items[i].summary);
    finding->next_step = stack && stack->has_python
                             ? "Even reading a Python object writes its reference count. Keep that "
                               "data in one NumPy or Arrow array, "
                               "not in many objects; or use fewer workers."
                             : "Keep what the workers write apart from what they only read, or map "
                               "it with MAP_SHARED; or use fewer workers.";
}
