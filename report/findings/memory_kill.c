/* A process that the kernel killed for memory, and who held that. */
#include "report/findings/rules.h"

#include "report/view/resident.h"

#include <sys/param.h>

enum { LARGEST_ROWS = 3, LEAST_SHARE = 20, STEADY_NS = 1000000000, READING_NS = 150000000 };

static bool was_steady(const struct host *host, const struct account *job)
{
    return host_at(host, job->time_ns - STEADY_NS).account.bytes > job->bytes - job->bytes / 10;
}

/* The charge and the processes are read at different instants, so they compare only at rest. */
static const char *next_step(const struct host *host, const struct account *job)
{
    bool is_steady = was_steady(host, job);
    if (is_steady && job->shared_bytes != UNKNOWN &&
        job->shared_bytes - job->owners[OWNER_SHARED] > job->bytes)
        return "Most of the charge is shared memory that the job does not map. Look for files in "
               "/dev/shm, and for memfds.";
    if (is_steady && account_firm_charge(job) > 2 * job->bytes)
        return "Most of the charge is not this job's. Look at the cgroup's other processes, or "
               "raise its limit.";
    if (job->owners[OWNER_COPIED] > job->bytes / 3)
        return "Forked workers had copied much of it. Use fewer, or keep their data in arrays that "
               "they only read.";
    if (job->owners[OWNER_RETAINED] > job->bytes / 3)
        return "Much of it was freed heap that malloc kept. With glibc, call malloc_trim(0) or set "
               "MALLOC_ARENA_MAX=2.";
    return NULL;
}

/* The others' next readings may be nearer to the kill than the victim's last. */
static struct tenancy read_job(const struct host *host, const struct process *victim)
{
    int64_t time_ns = victim->last_ns, bytes = host_at(host, time_ns).account.bytes;
    for (int64_t later_ns = time_ns; later_ns <= victim->last_ns + READING_NS;
         later_ns += READING_NS / 10) {
        int64_t later_bytes = host_at(host, later_ns).account.bytes;
        time_ns = later_bytes > bytes ? later_ns : time_ns;
        bytes = MAX(bytes, later_bytes);
    }
    return host_story(host, time_ns);
}

void find_memory_kill(struct inquiry *inquiry, const struct host *host)
{
    if (inquiry->process->resident.kill != KILL_FOR_MEMORY)
        return;
    SCOPED_TENANCY struct tenancy job = read_job(host, inquiry->process);
    const struct account *account = &job.account;
    bool has_limit = host->limit_bytes > 0;
    bool is_outrun =
        has_limit && account->bytes < host->limit_bytes / 4 * 3 && !was_steady(host, account);
    SCOPED struct ranking rows = account_rows(inquiry->run, account, OWNER_COUNT);
    ranking_drop_below(&rows, (is_outrun ? host->limit_bytes : account->bytes) / LEAST_SHARE);
    enum resident_owner largest = 0;
    for (enum resident_owner owner = 0; owner < OWNER_COUNT; owner++)
        largest = account->owners[owner] > account->owners[largest] ? owner : largest;

    struct finding *finding = add_finding(inquiry, FINDING_HOST_OOM, NULL, account->bytes,
                                          rows.count ? rows.items->stack : NULL);
    finding->is_cause = true;
    finding->title = "Out of host memory: killed by the kernel";
    struct phrase bound =
        has_limit ? limit_phrase(host)
                  : phrase_of(", on a machine with %s", size_words(host->machine_bytes).text);
    struct phrase rest = is_outrun
                             ? phrase_of("It took the rest faster than that could be saved.")
                             : phrase_of("The largest part was %s, with %s.", owner_name(largest),
                                         size_words(account->owners[largest]).text);
    if (has_limit && !is_outrun && *charge_phrase(account).text)
        phrase_add(&rest, " %s", charge_phrase(account).text);
    finding->evidence = sentence(inquiry, "At the last reading, at %s, the job had %s%s. %s",
                                 time_words(account->time_ns).text, tenancy_phrase(&job).text,
                                 bound.text, rest.text);
    add_rows(finding, &rows, LARGEST_ROWS);
    finding->next_step = next_step(host, account)
                             ?: rows.count
                                ? "Hold less at those lines, or give the job more memory."
                            : inquiry->process->host_mode == HOST_OFF
                                ? "Run it with GPUMEMTRACE_HOST=auto to see the lines."
                                : "Run it once with more memory, to see which lines take it.";
}
