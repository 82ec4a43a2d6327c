#include "report/analysis/hosts.h"

#include <sys/param.h>

/* The search for a peak reads about this many accounts, and tries at least this many instants. */
enum { SEARCH_ACCOUNTS = 5000, LEAST_INSTANTS = 32 };
enum { NOTABLE_COPY_BYTES = 1 << 20 };

const struct account *process_account_at(const struct process *process, int64_t time_ns)
{
    bool is_alive = time_ns <= MAX(process->last_ns, process->resident.alive_ns) ||
                    process->ended == ENDED_RUNNING;
    return is_alive ? resident_at(&process->resident, time_ns) : NULL;
}

/* What one process maps of something that others may map too. */
struct stake {
    uint64_t key;
    enum resident_owner owner;
    int64_t sole_bytes, common_bytes, surveyed_ns;
};

NAMED_ARRAY(stakes, struct stake);

static const struct process *founder_of(const struct process *process)
{
    while (process->is_fork && process->parent)
        process = process->parent;
    return process;
}

static const enum resident_owner mapped[] = {OWNER_FILES, OWNER_SHARED};

/* What was mapped since the survey may be what the others have, so it is taken out of the sum.
 * Returns that. */
static int64_t add_stakes(struct account *sum, struct stakes *stakes, const struct process *process,
                          const struct account *account)
{
    int64_t surveyed_ns = MAX(account->surveyed_ns, process->start_ns);
    array_push(stakes, {(uintptr_t)founder_of(process), OWNER_INHERITED,
                        account->anonymous_bytes - account->forked_bytes, account->forked_bytes,
                        surveyed_ns});
    int64_t listed[OWNER_COUNT] = {0}, before = sum->bytes;
    for (size_t i = 0; i < account->object_count; i++) {
        const struct capture_account_object *object =
            &process->resident.objects.items[account->first_object + i];
        array_push(stakes, {object->key, object->owner, object->sole_bytes, object->common_bytes,
                            surveyed_ns});
        listed[object->owner] += object->sole_bytes + object->common_bytes;
    }
    for (size_t i = 0; i < COUNT_OF(mapped); i++) {
        int64_t unsurveyed = MAX(account->owners[mapped[i]] - listed[mapped[i]], 0);
        sum->owners[mapped[i]] -= unsurveyed;
        sum->bytes -= unsurveyed;
    }
    return before - sum->bytes;
}

ORDER(by_object, struct stake, RISING(owner) ?: RISING(key) ?: FALLING(common_bytes) ?: FALLING(surveyed_ns));

/* The common pages of one object are taken to be those of the process that has the most. One that
 * was surveyed earlier may still count some of them as its sole pages. */
static void count_once(struct account *sum, struct stakes *stakes)
{
    array_sort(stakes, by_object);
    for (size_t first = 0, i = 0; first < stakes->count; first = i) {
        const struct stake *most = &stakes->items[first];
        int64_t all = 0, once = most->common_bytes;
        for (; i < stakes->count && stakes->items[i].key == most->key &&
               stakes->items[i].owner == most->owner;
             i++) {
            const struct stake *stake = &stakes->items[i];
            all += stake->common_bytes;
            if (stake->surveyed_ns < most->surveyed_ns)
                once = MIN(once, MAX(stake->common_bytes, most->common_bytes - stake->sole_bytes));
        }
        int64_t repeated = MIN(all - once, sum->owners[most->owner]);
        sum->owners[most->owner] -= repeated;
        sum->bytes -= repeated;
    }
}

struct tenancy host_at(const struct host *host, int64_t time_ns)
{
    struct tenancy tenancy = {.account.time_ns = time_ns};
    struct account *sum = &tenancy.account;
    const struct account *charged = NULL;
    int64_t estimated_bytes = 0, most[OWNER_COUNT] = {0};
    SCOPED struct stakes stakes = {0};
    array_for_each (process, &host->processes) {
        const struct account *account = process_account_at(*process, time_ns);
        if (!account)
            continue;
        tenancy.processes++;
        tenancy.copiers += account->owners[OWNER_COPIED] >= NOTABLE_COPY_BYTES;
        sum->bytes += account->bytes;
        for (int owner = 0; owner < OWNER_COUNT; owner++) {
            sum->owners[owner] += account->owners[owner];
            most[owner] = MAX(most[owner], account->owners[owner]);
        }
        sum->is_merged |= account->is_merged;
        estimated_bytes += account->is_estimated ? account_own_bytes(account) : 0;
        if (account->charge_bytes != UNKNOWN &&
            (*process)->resident.limit_bytes == host->limit_bytes &&
            (!charged || account->time_ns > charged->time_ns))
            charged = account;
        int64_t unsurveyed = add_stakes(sum, &stakes, *process, account);
        estimated_bytes += tenancy.processes > 1 ? unsurveyed : 0;
    }
    count_once(sum, &stakes);
    /* The job has no less than any one process. */
    for (size_t i = 0; i < COUNT_OF(mapped); i++) {
        int64_t lacking = MAX(most[mapped[i]] - sum->owners[mapped[i]], 0);
        sum->owners[mapped[i]] += lacking;
        sum->bytes += lacking;
    }
    sum->is_merged &= tenancy.processes > 1;
    sum->is_estimated = estimated_bytes > sum->bytes / 4;
    sum->charge_bytes = charged ? charged->charge_bytes : UNKNOWN;
    sum->cache_bytes = charged ? charged->cache_bytes : UNKNOWN;
    sum->shared_bytes = charged ? charged->shared_bytes : UNKNOWN;
    return tenancy;
}

int64_t host_last_ns(const struct host *host)
{
    int64_t last_ns = 0;
    array_for_each (process, &host->processes)
        last_ns = MAX(last_ns, (*process)->last_ns);
    return last_ns;
}

/* Of the two accounts that have sites. */
static const struct account *nearest_detail(const struct resident *resident,
                                            const struct account *account)
{
    int64_t difference = 0;
    for (int owner = 0; owner < OWNER_COUNT; owner++)
        difference += llabs(resident->peak.owners[owner] - account->owners[owner]) -
                      llabs(resident->latest.owners[owner] - account->owners[owner]);
    return difference > 0 ? &resident->latest : &resident->peak;
}

/* No owner's sites may hold more than the owner did at the instant. */
void host_add_sites(const struct host *host, struct account *sum)
{
    double listed[OWNER_COUNT] = {0};
    array_for_each (process, &host->processes) {
        const struct account *account = process_account_at(*process, sum->time_ns);
        const struct account *detail =
            account ? nearest_detail(&(*process)->resident, account) : NULL;
        for (size_t i = 0; detail && i < detail->sites.count; i++) {
            struct account_site *site = array_push(&sum->sites, detail->sites.items[i]);
            int64_t had = detail->owners[site->owner], has = account->owners[site->owner];
            if (has < had)
                site->bytes = (int64_t)((__int128)site->bytes * has / had);
            listed[site->owner] += (double)site->bytes;
        }
    }
    array_for_each (site, &sum->sites)
        if (listed[site->owner] > (double)sum->owners[site->owner])
            site->bytes = (int64_t)((double)site->bytes * (double)sum->owners[site->owner] /
                                    listed[site->owner]);
}

/* At first a change, and then the level after it, of the memory that is surely counted once. */
struct step {
    int64_t time_ns, bytes;
    bool is_account;
};

ORDER(by_time, struct step, RISING(time_ns) ?: RISING(is_account));
ORDER(by_promise, struct step, FALLING(is_account) ?: FALLING(bytes) ?: RISING(time_ns));

/* Counting each page once is slow, so in a large job only the likeliest instants are tried. */
static int64_t find_peak_ns(const struct host *host)
{
    SCOPED ARRAY(struct step) steps = {0};
    array_for_each (process, &host->processes) {
        int64_t level = 0;
        array_for_each (account, &(*process)->resident.history) {
            int64_t bytes = account->bytes - account->owners[OWNER_INHERITED];
            array_push(&steps, {account->time_ns, bytes - level, true});
            level = bytes;
        }
        if ((*process)->ended != ENDED_RUNNING)
            array_push(&steps, {MAX((*process)->last_ns, (*process)->resident.alive_ns) + 1, -level,
                                false});
    }
    array_sort(&steps, by_time);
    for (size_t i = 1; i < steps.count; i++)
        steps.items[i].bytes += steps.items[i - 1].bytes;
    array_sort(&steps, by_promise);
    steps.count = MIN(steps.count, MAX(SEARCH_ACCOUNTS / host->processes.count, LEAST_INSTANTS));

    int64_t peak_bytes = 0, peak_ns = 0;
    array_for_each (step, &steps) {
        int64_t bytes = step->is_account ? host_at(host, step->time_ns).account.bytes : 0;
        peak_ns = bytes > peak_bytes ? step->time_ns : peak_ns;
        peak_bytes = MAX(peak_bytes, bytes);
    }
    return peak_ns;
}

/* A launcher may move to another cgroup before its exec. */
static int64_t weight_of(const struct process *process)
{
    return process->resident.kill == KILL_FOR_MEMORY ? INT64_MAX
           : process->ended == ENDED_EXEC            ? 0
                                                     : process->resident.peak.bytes;
}

/* Processes may be in different cgroups. The one to show is a victim's, or else the largest one's.
 */
static void find_limit(struct host *host)
{
    const struct process *chosen = NULL;
    array_for_each (process, &host->processes)
        if ((*process)->resident.kills_path &&
            (!chosen || weight_of(*process) >= weight_of(chosen)))
            chosen = *process;
    host->limit_bytes = chosen ? chosen->resident.limit_bytes : UNKNOWN;
    host->machine_bytes = chosen ? chosen->resident.machine_bytes : UNKNOWN;
}

struct hosts run_hosts(const struct run *run)
{
    struct hosts hosts = {0};
    SCOPED struct table places = {0}, lacking = {0};
    run_for_each_process (process, run) {
        if (!process->resident.history.count || !process->resident.peak.bytes) {
            table_add(&lacking, (uintptr_t)process->host);
            continue;
        }
        struct host *host =
            array_keyed(&hosts, &places, (uintptr_t)process->host, {.name = process->host});
        array_push(&host->processes, process);
        host->may_be_stale |= process_may_be_stale(process);
    }
    array_for_each (host, &hosts) {
        host->lacks_processes = *table_place_of(&lacking, (uintptr_t)host->name);
        find_limit(host);
        host->peak_time_ns = find_peak_ns(host);
    }
    return hosts;
}

void hosts_deinit(struct hosts *hosts)
{
    array_for_each (host, hosts)
        free((void *)host->processes.items);
    free(hosts->items);
}

const struct host *hosts_find(const struct hosts *hosts, const struct process *process)
{
    array_for_each (host, hosts)
        if (host->name == process->host)
            return host;
    return NULL;
}
