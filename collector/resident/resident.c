/* Decides when to survey, and keeps the accounts that matter. */
#include "collector/resident/resident.h"

#include "collector/inlet/inlet.h"
#include "common/system.h"

#include <stdlib.h>
#include <sys/param.h>

/* All this work is paid from a credit of processor time, which is a share of the time that passes.
 */
enum { FIRST_CREDIT_NS = 3000000, MOST_CREDIT_NS = 1000000000, CREDIT_SHARE = 125 };
/* A survey covers about this many resident bytes in a nanosecond. */
enum { BYTES_PER_NS = 150 };
/* A helper that ends with no more touched than this is not worth one. */
enum { SMALL_HELPER_BYTES = 4 << 20 };
/* Which pages a parent or child still shares can change with nothing to show for it here. */
static const uint64_t FAMILY_SURVEY_NS = 5000000000;
enum { NOTABLE_SHARE = 100, LEAST_NOTABLE_BYTES = 256 << 10, MAX_HISTORY = 512 };

static bool is_notable(int64_t change, int64_t whole)
{
    return llabs(change) > MAX(whole / NOTABLE_SHARE, LEAST_NOTABLE_BYTES);
}

static uint64_t used_ns(void)
{
    return system_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static bool wants_survey(const struct resident *resident, const struct counters *now,
                         int64_t held_bytes, uint64_t time_ns)
{
    const struct survey *last = resident->surveys;
    bool has_family = resident->surveyor.is_fork || resident->has_forked;
    return !last->time_ns || is_notable(now->bytes - last->counters.bytes, now->bytes) ||
           is_notable(now->faulted_bytes - last->counters.faulted_bytes, now->bytes) ||
           is_notable(held_bytes - last->held_bytes, now->bytes) ||
           (has_family && time_ns - last->time_ns > FAMILY_SURVEY_NS);
}

/* It leaves enough for one more, unless it is the last or much has become unexplained. */
static bool may_survey(const struct resident *resident, enum look look, const struct counters *now,
                       bool is_root)
{
    const struct survey *last = resident->surveys;
    int64_t cost_ns =
        resident->survey_cost_ns + MAX(now->bytes - last->counters.bytes, 0) / BYTES_PER_NS;
    int64_t unexplained =
        resident->latest.account.owners[OWNER_UNEXPLAINED] - last->owners[OWNER_UNEXPLAINED];
    if (look == LOOK_LAST)
        return resident->credit_ns >= cost_ns / 2 &&
               (is_root || now->faulted_bytes > SMALL_HELPER_BYTES);
    bool is_urgent = !last->time_ns || unexplained > now->bytes / 25;
    return look == LOOK_ROUTINE && resident->credit_ns >= (is_urgent ? 1 : 2) * cost_ns;
}

static bool survey(struct resident *resident, uint64_t time_ns)
{
    uint64_t start_ns = 0;
    struct survey *spare = &resident->surveys[1];
    if (!INLET_DRAIN(start_ns = used_ns(); survey_begin(spare, &resident->surveyor)))
        return false;
    bool is_done = survey_finish(spare, &resident->surveyor);
    resident->survey_cost_ns = (int64_t)(used_ns() - start_ns);
    resident->credit_ns -= resident->survey_cost_ns;
    if (is_done) {
        static struct survey before;
        spare->time_ns = time_ns;
        before = resident->surveys[0];
        resident->surveys[0] = *spare;
        *spare = before;
    }
    return is_done;
}

/* When the history is full, the larger of each pair stands for both. */
static void remember(struct resident *resident, const struct account *account)
{
    struct account *all = resident->history.items;
    if (resident->history.count == MAX_HISTORY) {
        for (size_t i = 0; i < MAX_HISTORY; i += 2) {
            int64_t time_ns = all[i].figures.time_ns;
            all[i / 2] = all[i + (all[i + 1].figures.bytes >= all[i].figures.bytes)];
            all[i / 2].figures.time_ns = time_ns;
            all[i / 2].figures.is_merged = true;
        }
        resident->history.count = MAX_HISTORY / 2;
        resident->written = 0;
    }
    vector_push(&resident->history, *account);
}

static void keep_trial(struct resident *resident, struct detailed_account *kept)
{
    static struct detailed_account before;
    before = *kept;
    *kept = resident->trial;
    resident->trial = before;
}

/* The kernel says how high the peak was, but not when, nor of what. It followed the last reading,
 * and is best described by the spaces' own peaks: those that came since, or that it has room for.
 */
static unsigned kinds_at_peak(const struct resident *resident, const struct counters *now,
                              struct counters *then, uint64_t *time_ns)
{
    const struct counters *before = &resident->counters;
    int64_t gap = now->peak_bytes - now->bytes, fallen[KIND_COUNT] = {0}, most = 0;
    unsigned kinds = 0;
    vector_for_each (place, &resident->surveyor.tracked.core->spaces) {
        const struct space *space = *place;
        const struct mark *peak = &space->ledger.marks[MARK_PEAK];
        bool is_recent = peak->time_ns > resident->read_ns;
        if (!is_recent && !(is_notable(gap, now->bytes) &&
                            (int64_t)peak->held.bytes <= now->peak_bytes + now->peak_bytes / 4))
            continue;
        kinds |= 1U << space->kind;
        fallen[space->kind] = (int64_t)(peak->held.bytes - space->ledger.live.bytes);
        if (is_recent && kind_is_of_host(space->kind) && fallen[space->kind] > most) {
            most = fallen[space->kind];
            *time_ns = peak->time_ns;
        }
    }
    *then = *now;
    then->bytes = now->peak_bytes;
    int64_t shared = MAX(before->shared_bytes - now->shared_bytes,
                         MIN(fallen[KIND_SHARED] + fallen[KIND_PINNED],
                             gap - fallen[KIND_HOST] - fallen[KIND_MMAP]));
    shared = MIN(MAX(shared, 0), gap);
    int64_t file = MIN(MAX(before->file_bytes - now->file_bytes, 0), gap - shared);
    then->shared_bytes += shared;
    then->file_bytes += file;
    then->anonymous_bytes += gap - shared - file;
    return kinds;
}

static int64_t owned(const struct detailed_account *made, enum resident_owner owner)
{
    return made->account.owners[owner];
}

static void stamp(struct account *account, uint64_t time_ns, struct cgroup_charge charge)
{
    account->figures.time_ns = (int64_t)time_ns;
    account->figures.charge_bytes = charge.bytes;
    account->figures.cache_bytes = charge.cache_bytes;
    account->figures.shared_bytes = charge.shared_bytes;
}

/* If the peak is over, the survey before it may know more than the one after. */
static void account_for_peak(struct resident *resident, const struct counters *now,
                             uint64_t time_ns, bool has_surveyed, struct cgroup_charge charge)
{
    struct counters then;
    uint64_t peak_ns = time_ns;
    holders_list(&resident->holders, &resident->surveyor.tracked,
                 kinds_at_peak(resident, now, &then, &peak_ns));
    account_make(&resident->peak, resident->surveys, &then, &resident->holders);
    bool is_over = is_notable(then.bytes - now->bytes, now->bytes);
    if (is_over && has_surveyed) {
        account_make(&resident->trial, &resident->surveys[1], &then, &resident->holders);
        if (owned(&resident->trial, OWNER_UNEXPLAINED) < owned(&resident->peak, OWNER_UNEXPLAINED))
            keep_trial(resident, &resident->peak);
    }
    resident->peak_made_bytes = then.bytes;
    if (is_over && resident->history.count) {
        charge = (struct cgroup_charge){CAPTURE_UNKNOWN, CAPTURE_UNKNOWN, CAPTURE_UNKNOWN};
        /* How long it lasted is not known, so in the history it is an instant. */
        stamp(&resident->peak.account, MIN(peak_ns, time_ns - 2), charge);
        remember(resident, &resident->peak.account);
        struct account before = resident->latest.account;
        before.figures.time_ns = resident->peak.account.figures.time_ns + 1;
        remember(resident, &before);
    }
    stamp(&resident->peak.account, peak_ns, charge);
}

/* While memory stays at its peak, a later survey may explain more, or find more copies. */
static bool improves_on_peak(const struct resident *resident)
{
    const struct detailed_account *peak = &resident->peak, *latest = &resident->latest;
    int64_t bytes = peak->account.figures.bytes, gap = bytes - latest->account.figures.bytes;
    int64_t gain = owned(peak, OWNER_UNEXPLAINED) - owned(latest, OWNER_UNEXPLAINED) - gap +
                   owned(latest, OWNER_COPIED) - owned(peak, OWNER_COPIED);
    bool is_surer =
        peak->account.figures.is_estimated &&
        !is_notable(MAX(owned(latest, OWNER_RETAINED) - owned(peak, OWNER_RETAINED), 0), bytes);
    return !is_notable(gap, bytes) && (is_surer || (gain > 0 && is_notable(gain, bytes)));
}

static bool differs(const struct account *a, const struct account *b)
{
    int64_t change = llabs(a->figures.forked_bytes - b->figures.forked_bytes);
    for (int owner = 0; owner < OWNER_COUNT; owner++)
        change += llabs(a->owners[owner] - b->owners[owner]);
    return is_notable(change, a->figures.bytes) ||
           a->figures.is_estimated != b->figures.is_estimated;
}

static void keep_accounts(struct resident *resident, const struct counters *now, uint64_t time_ns,
                          bool has_surveyed, bool is_forced, struct cgroup_charge charge)
{
    if (!resident->history.count ||
        is_notable(MAX(now->peak_bytes - resident->peak_made_bytes, 0), now->peak_bytes))
        account_for_peak(resident, now, time_ns, has_surveyed, charge);
    holders_list(&resident->holders, &resident->surveyor.tracked, 0);
    account_make(&resident->trial, resident->surveys, now, &resident->holders);
    stamp(&resident->trial.account, time_ns, charge);
    if (is_forced || differs(&resident->trial.account, &resident->latest.account)) {
        keep_trial(resident, &resident->latest);
        remember(resident, &resident->latest.account);
    }
    resident->latest_held_bytes = tracked_bytes(&resident->surveyor.tracked);
    if (has_surveyed && improves_on_peak(resident)) {
        account_make(&resident->peak, resident->surveys, now, &resident->holders);
        stamp(&resident->peak.account, time_ns, charge);
    }
    /* A rise too small for a new account. */
    struct account *peak = &resident->peak.account;
    resident->peak.is_changed |= now->peak_bytes > peak->figures.bytes;
    peak->owners[OWNER_UNEXPLAINED] += now->peak_bytes - peak->figures.bytes;
    peak->figures.bytes = now->peak_bytes;
}

/* Until a forked child is surveyed, all its pages count as its parent's. */
static void begin(struct resident *resident, const struct counters *now)
{
    if (!resident->surveyor.is_fork)
        return;
    resident->surveyor.inherited_bytes = now->anonymous_bytes;
    resident->surveys->forked_bytes = resident->surveys->owners[OWNER_INHERITED] =
        now->anonymous_bytes;
    resident->surveys->objects.items[LISTED_OBJECTS] =
        (struct capture_account_object){.owner = OWNER_FILES, .common_bytes = now->file_bytes};
}

static bool wants_account(const struct resident *resident, const struct counters *now,
                          int64_t held_bytes)
{
    return is_notable(now->bytes - resident->latest.account.figures.bytes, now->bytes) ||
           is_notable(now->peak_bytes - resident->peak.account.figures.bytes, now->bytes) ||
           is_notable(held_bytes - resident->latest_held_bytes, now->bytes);
}

/* The events that a drain reads first are not this work, so they are not charged. */
static void account(struct resident *resident, const struct counters *now, uint64_t time_ns,
                    bool has_surveyed, bool is_forced)
{
    uint64_t start_ns = used_ns();
    struct cgroup_charge charge = cgroup_charge(&resident->limit.cgroup);
    resident->credit_ns -= (int64_t)(used_ns() - start_ns);
    if (INLET_DRAIN(start_ns = used_ns();
                    keep_accounts(resident, now, time_ns, has_surveyed, is_forced, charge)))
        resident->credit_ns -= (int64_t)(used_ns() - start_ns);
}

static void look_at_pages(struct resident *resident, enum look look, bool is_root, uint64_t time_ns,
                          int64_t held_bytes)
{
    struct counters now;
    if (!counters_read(&now))
        return;
    if (look == LOOK_FIRST)
        begin(resident, &now);
    bool has_surveyed = wants_survey(resident, &now, held_bytes, time_ns) &&
                        may_survey(resident, look, &now, is_root) && survey(resident, time_ns);
    now = has_surveyed ? resident->surveys->counters : now;
    /* A program can reset the kernel's figure. */
    now.peak_bytes = MAX(now.peak_bytes, resident->peak.account.figures.bytes);
    /* Totals must not wait for a survey's debt, unless it is accounts that have run it up. */
    if (look == LOOK_ROUTINE && !has_surveyed && resident->credit_ns < -resident->survey_cost_ns)
        return;
    if (look != LOOK_ROUTINE || has_surveyed || wants_account(resident, &now, held_bytes))
        account(resident, &now, time_ns, has_surveyed, look != LOOK_ROUTINE);
    resident->counters = now;
    resident->read_ns = time_ns;
}

bool resident_look(struct resident *resident, enum look look, bool is_root)
{
    uint64_t time_ns = 0;
    int64_t held_bytes = 0;
    resident->has_begun = true;
    if (!INLET_DRAIN(time_ns = inlet_time_ns();
                     held_bytes = tracked_bytes(&resident->surveyor.tracked)))
        return false;
    int64_t earned_ns = look == LOOK_FIRST ? FIRST_CREDIT_NS
                                           : (int64_t)(time_ns - resident->paid_ns) / CREDIT_SHARE;
    resident->credit_ns = MIN(resident->credit_ns + earned_ns, MOST_CREDIT_NS);
    resident->paid_ns = time_ns;
    limit_follow(&resident->limit, time_ns,
                 look == LOOK_ROUTINE || (look == LOOK_FIRST && is_root));
    look_at_pages(resident, look, is_root, time_ns, held_bytes);
    return resident->limit.is_changed || resident->peak.is_changed || resident->latest.is_changed;
}
