#include "report/model/kills.h"

#include "common/cgroup.h"
#include "report/model/capture.h"

#include <signal.h>
#include <sys/param.h>

/* A process may live this long past its last update, and until a witness looks. */
static const int64_t SILENCE_NS = (CAPTURE_HEARTBEAT_SECONDS + 1) * INT64_C(1000000000);

enum { FRESH_NS = 400000000 };

static bool may_be_victim(const struct process *process)
{
    return process->ended == ENDED_KILLED && !process->is_complete &&
           (process->signal == UNKNOWN || process->signal == SIGKILL);
}

/* The kernel picks the largest. But one that was heard from just before beats one that may have
 * been dead already: near a limit, even an idle process writes often. */
static bool is_likelier(const struct process *process, const struct process *other, int64_t time_ns)
{
    bool is_fresh = process->last_ns >= time_ns - FRESH_NS;
    if (is_fresh != (other->last_ns >= time_ns - FRESH_NS))
        return is_fresh;
    return process->resident.latest.bytes > other->resident.latest.bytes;
}

/* A process that died young has not looked for its cgroup. */
static struct process *find_victim(const struct process *witness, int64_t time_ns, int64_t number)
{
    struct process *victim = NULL;
    run_for_each_process (process, witness->run) {
        const struct resident *resident = &process->resident;
        /* The count rises just before the death, and a witness may be slow to read it. */
        int64_t slack_ns = resident->kills < number ? FRESH_NS : FRESH_NS / 20;
        if (may_be_victim(process) && resident->kill != KILL_FOR_MEMORY &&
            process->boot_id == witness->boot_id &&
            (!resident->kills_path || resident->kills_path == witness->resident.kills_path) &&
            process->last_ns <= time_ns + slack_ns && process->last_ns >= time_ns - SILENCE_NS &&
            (!victim || is_likelier(process, victim, time_ns)))
            victim = process;
    }
    return victim;
}

/* Each step of the count is one death, however many saw it. */
static void hear(const struct process *witness, struct capture_oom_kill seen, struct table *counted)
{
    uint64_t counter =
        hash_add((uintptr_t)witness->boot_id, (uintptr_t)witness->resident.kills_path);
    int64_t last = MIN(seen.kills, seen.kills_before + (int64_t)witness->run->processes.count);
    for (int64_t number = seen.kills_before + 1; number <= last; number++) {
        struct process *victim = find_victim(witness, seen.time_ns, number);
        if (victim && table_add(counted, hash_add(counter, number)))
            victim->resident.kill = KILL_FOR_MEMORY;
    }
}

/* Counting what it would have gained in two more steps like its last. */
static bool was_near_limit(const struct resident *resident)
{
    const struct account *latest = &resident->latest,
                         *before = resident_at(resident, latest->time_ns - 1);
    int64_t gain = before ? MAX(latest->bytes - before->bytes, 0) : 0;
    int64_t limit = resident->limit_bytes > 0 ? resident->limit_bytes : resident->machine_bytes;
    return limit > 0 && MAX(account_firm_charge(latest), latest->anonymous_bytes) + 2 * gain >=
                            limit - limit / 10;
}

static bool was_outlived(const struct process *dead)
{
    run_for_each_process (process, dead->run)
        if (process->boot_id == dead->boot_id &&
            process->resident.kills_path == dead->resident.kills_path &&
            process->last_ns > dead->last_ns &&
            (!may_be_victim(process) || process->last_ns > dead->last_ns + SILENCE_NS))
            return true;
    return false;
}

/* The count may have risen at any time since, so it is believed only of a process near its limit.
 */
static void look_now(struct process *process, struct table *counted)
{
    struct resident *resident = &process->resident;
    if (resident->kills == UNKNOWN || !resident->kills_path || !was_near_limit(resident) ||
        was_outlived(process))
        return;
    int64_t kills =
        capture_is_of_this_system(process) ? cgroup_kills(resident->kills_path) : UNKNOWN;
    if (kills == UNKNOWN)
        resident->kill = KILL_UNWITNESSED;
    else
        hear(process, (struct capture_oom_kill){process->last_ns, resident->kills, kills}, counted);
}

/* Where the last process was killed, so most likely were the idle ones that fell silent just
 * before. */
static void extend_lives(struct run *run)
{
    if (!run->processes.count)
        return;
    const struct process *last = *run->processes.items;
    run_for_each_process (process, run)
        last = process->last_ns > last->last_ns ? process : last;
    run_for_each_process (process, run)
        if (may_be_victim(last) && may_be_victim(process) && !process->resident.kill &&
            (process->resident.limit_bytes <= 0 || !last->resident.kill) &&
            process->last_ns > last->last_ns - CAPTURE_HEARTBEAT_SECONDS * INT64_C(1000000000))
            process->resident.alive_ns = last->last_ns;
}

void run_find_memory_kills(struct run *run)
{
    SCOPED struct table counted = {0};
    run_for_each_process (process, run) {
        const struct resident *resident = &process->resident;
        array_for_each (seen, &resident->kills_seen)
            hear(process, *seen, &counted);
        if (resident->kills != UNKNOWN && resident->kills_at_death != UNKNOWN)
            hear(process,
                 (struct capture_oom_kill){process->last_ns, resident->kills,
                                           resident->kills_at_death},
                 &counted);
    }
    run_for_each_process (process, run)
        if (may_be_victim(process) && !process->resident.kill &&
            process->resident.kills_at_death == UNKNOWN)
            look_now(process, &counted);
    extend_lives(run);
}
