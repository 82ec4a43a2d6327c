/* Decides when to survey and when to make an account, within a budget. */
#include "collector/resident/resident.h"

#include "collector/inlet/inlet.h"
#include "common/system.h"

#include <sys/param.h>

/* All this work is paid from a credit of processor time, which is a share of the time that passes.
 */
enum { FIRST_CREDIT_NS = 3000000, MOST_CREDIT_NS = 1000000000, CREDIT_SHARE = 125 };
/* A survey covers about this many resident bytes in a nanosecond. */
enum { BYTES_PER_NS = 150 };
/* The last one may take this long without credit. */
enum { LAST_SURVEY_NS = 20000000 };
/* A helper that ends with no more touched than this is not worth one. */
enum { SMALL_HELPER_BYTES = 4 << 20 };
/* Which pages a parent or child still shares can change with nothing to show for it here. */
static const uint64_t FAMILY_SURVEY_NS = 5000000000;

static uint64_t used_ns(void)
{
    return system_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static bool wants_survey(const struct resident *resident, const struct counters *now,
                         int64_t held_bytes, uint64_t time_ns)
{
    const struct survey *last = resident->surveys;
    bool has_family = resident->surveyor.is_fork || resident->has_forked;
    /* A survey may have missed the pages that were touched while it ran. */
    return !last->time_ns || is_notable(now->bytes - last->counters.bytes, now->bytes) ||
           is_notable(now->faulted_bytes - resident->faulted_before_survey, now->bytes) ||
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
        resident->book.latest.account.owners[OWNER_UNEXPLAINED] - last->owners[OWNER_UNEXPLAINED];
    if (look == LOOK_LAST)
        return cost_ns <= MAX(resident->credit_ns, LAST_SURVEY_NS) &&
               (is_root || now->faulted_bytes > SMALL_HELPER_BYTES);
    /* Until mapped pages are surveyed, a job cannot tell whether it has them already. */
    int64_t mapped = now->shared_bytes + now->file_bytes - last->counters.shared_bytes -
                     last->counters.file_bytes;
    bool is_urgent = !last->time_ns || MAX(unexplained, mapped) > now->bytes / 25;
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

/* Until a forked child is surveyed, all its pages count as its parent's. */
static void begin(struct resident *resident, const struct counters *now)
{
    if (!resident->surveyor.is_fork)
        return;
    resident->surveyor.inherited_bytes = now->anonymous_bytes;
    resident->surveys->forked_bytes = resident->surveys->owners[OWNER_INHERITED] =
        now->anonymous_bytes;
}

/* The events that a drain reads first are not this work, so they are not charged. */
static void account(struct resident *resident, const struct counters *now, uint64_t time_ns,
                    bool has_surveyed, bool is_forced)
{
    uint64_t start_ns = used_ns();
    struct cgroup_charge charge = cgroup_charge(&resident->limit.cgroup);
    resident->credit_ns -= (int64_t)(used_ns() - start_ns);
    if (INLET_DRAIN(start_ns = used_ns();
                    book_enter(&resident->book, &resident->surveyor.tracked,
                               &(struct book_entry){*now, time_ns, charge, resident->surveys,
                                                    has_surveyed ? &resident->surveys[1] : NULL,
                                                    is_forced})))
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
    if (has_surveyed) {
        resident->faulted_before_survey = now.faulted_bytes;
        now = resident->surveys->counters;
    }
    /* A program can reset the kernel's figure. */
    now.peak_bytes = MAX(now.peak_bytes, resident->book.peak.account.figures.bytes);
    /* Totals must not wait for a survey's debt, unless it is accounts that have run it up. */
    if (look == LOOK_ROUTINE && !has_surveyed && resident->credit_ns < -resident->survey_cost_ns)
        return;
    bool is_forced = look != LOOK_ROUTINE || limit_is_nearing(&resident->limit);
    if (is_forced || has_surveyed || book_is_behind(&resident->book, &now, held_bytes))
        account(resident, &now, time_ns, has_surveyed, is_forced);
    book_note_reading(&resident->book, &now, time_ns);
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
    return resident->limit.is_changed || resident->book.peak.is_changed ||
           resident->book.latest.is_changed;
}
