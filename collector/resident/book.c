#include "collector/resident/book.h"

enum { MAX_HISTORY = 512, LEAST_GAIN_BYTES = 256 << 10 };

/* Of each stretch of time, it keeps the highest account and the last. */
static void thin(struct book *book)
{
    struct account *all = book->history.items;
    int64_t width_ns = all[MAX_HISTORY - 1].figures.time_ns / (MAX_HISTORY / 4) + 1;
    size_t kept = 0;
    for (size_t first = 0, end; first < MAX_HISTORY; first = end) {
        int64_t time_ns = all[first].figures.time_ns;
        size_t highest = first;
        for (end = first + 1;
             end < MAX_HISTORY && all[end].figures.time_ns / width_ns == time_ns / width_ns; end++)
            if (end > first + 1 && all[end - 1].figures.bytes > all[highest].figures.bytes)
                highest = end - 1;
        if (end - first > 1) {
            all[kept] = all[highest];
            all[kept].figures.time_ns = time_ns;
            all[kept++].figures.is_merged |= end - first > 2;
        }
        all[kept++] = all[end - 1];
    }
    book->history.count = kept;
    book->written = 0;
}

static void remember(struct book *book, const struct account *account)
{
    if (book->history.count == MAX_HISTORY)
        thin(book);
    vector_push(&book->history, *account);
}

static void keep_trial(struct book *book, struct detailed_account *kept)
{
    static struct detailed_account before;
    before = *kept;
    *kept = book->trial;
    book->trial = before;
}

/* The kernel says how high the peak was, but not when, nor of what. It followed the last reading,
 * and is best described by the spaces' own peaks: those that came since, or were reached again.
 */
static unsigned kinds_at_peak(const struct book *book, const struct tracked *tracked,
                              const struct counters *now, struct counters *then, uint64_t *time_ns)
{
    const struct counters *before = &book->counters;
    int64_t gap = now->peak_bytes - now->bytes, fallen[KIND_COUNT] = {0}, most = 0;
    unsigned kinds = 0;
    vector_for_each (place, &tracked->core->spaces) {
        const struct space *space = *place;
        const struct mark *peak = &space->ledger.marks[MARK_PEAK];
        bool is_recent = peak->time_ns > book->read_ns;
        uint64_t reached = timeline_highest_since(&space->timeline, book->read_ns);
        if (!is_recent &&
            !(is_notable(gap, now->bytes) && reached >= peak->held.bytes - peak->held.bytes / 50))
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
static void account_for_peak(struct book *book, const struct tracked *tracked,
                             const struct book_entry *entry)
{
    const struct counters *now = &entry->counters;
    struct cgroup_charge charge = entry->charge;
    struct counters then;
    uint64_t peak_ns = entry->time_ns;
    holders_list(&book->holders, tracked, kinds_at_peak(book, tracked, now, &then, &peak_ns));
    bool is_over = book->holders.is_past = is_notable(then.bytes - now->bytes, now->bytes);
    account_make(&book->peak, entry->survey, &then, &book->holders);
    if (is_over && entry->survey_before) {
        account_make(&book->trial, entry->survey_before, &then, &book->holders);
        if (owned(&book->trial, OWNER_UNEXPLAINED) < owned(&book->peak, OWNER_UNEXPLAINED))
            keep_trial(book, &book->peak);
    }
    book->peak_made_bytes = then.bytes;
    if (is_over && book->history.count) {
        charge = (struct cgroup_charge){CAPTURE_UNKNOWN, CAPTURE_UNKNOWN, CAPTURE_UNKNOWN};
        /* A survey after it says nothing of which pages were shared then. */
        book->peak.account.figures.surveyed_ns = book->latest.account.figures.surveyed_ns;
        book->peak.account.figures.forked_bytes = book->latest.account.figures.forked_bytes;
        book->peak.account.objects = book->latest.account.objects;
        /* How long it lasted is not known, so in the history it is an instant. */
        stamp(&book->peak.account, MIN(peak_ns, entry->time_ns - 2), charge);
        remember(book, &book->peak.account);
        struct account before = book->latest.account;
        before.figures.time_ns = book->peak.account.figures.time_ns + 1;
        remember(book, &before);
    }
    stamp(&book->peak.account, peak_ns, charge);
}

/* While memory stays at its peak, a later survey may explain more, or find more copies. */
static bool improves_on_peak(const struct book *book)
{
    const struct detailed_account *peak = &book->peak, *latest = &book->latest;
    int64_t bytes = peak->account.figures.bytes, gap = bytes - latest->account.figures.bytes;
    int64_t gain = owned(peak, OWNER_UNEXPLAINED) - owned(latest, OWNER_UNEXPLAINED) - gap +
                   owned(latest, OWNER_COPIED) - owned(peak, OWNER_COPIED);
    bool is_surer =
        peak->account.figures.is_estimated &&
        !is_notable(MAX(owned(latest, OWNER_RETAINED) - owned(peak, OWNER_RETAINED), 0), bytes);
    return !is_notable(gap, bytes) && (is_surer || gain > MAX(bytes / 1000, LEAST_GAIN_BYTES));
}

static bool differs(const struct account *a, const struct account *b)
{
    int64_t change = llabs(a->figures.forked_bytes - b->figures.forked_bytes) +
                     objects_difference(&a->objects, &b->objects);
    for (int owner = 0; owner < OWNER_COUNT; owner++)
        change += llabs(a->owners[owner] - b->owners[owner]);
    return is_notable(change, a->figures.bytes) ||
           a->figures.is_estimated != b->figures.is_estimated;
}

/* A copy takes a fault. So those that a survey finds were there when the faults stopped, and count
 * beside the other workers' from then on. */
static void backdate_copies(struct book *book, const struct book_entry *entry)
{
    struct account then = book->latest.account;
    int64_t bytes = MIN(entry->survey->owners[OWNER_COPIED] - then.owners[OWNER_COPIED],
                        then.owners[OWNER_INHERITED]);
    if (bytes <= 0 || !is_notable(bytes, then.figures.bytes) ||
        is_notable(entry->counters.faulted_bytes - book->quiet_faulted_bytes, then.figures.bytes))
        return;
    then.owners[OWNER_COPIED] += bytes;
    then.owners[OWNER_INHERITED] -= bytes;
    then.figures.forked_bytes = MAX(then.figures.forked_bytes - bytes, 0);
    then.figures.time_ns = MAX((int64_t)book->quiet_ns,
                               book->history.items[book->history.count - 1].figures.time_ns + 1);
    remember(book, &then);
}

void book_note_reading(struct book *book, const struct counters *now, uint64_t time_ns)
{
    book->counters = *now;
    book->read_ns = time_ns;
    if (is_notable(now->faulted_bytes - book->quiet_faulted_bytes, now->bytes)) {
        book->quiet_faulted_bytes = now->faulted_bytes;
        book->quiet_ns = time_ns;
    }
}

void book_enter(struct book *book, const struct tracked *tracked, const struct book_entry *entry)
{
    const struct counters *now = &entry->counters;
    if (entry->survey_before && book->history.count)
        backdate_copies(book, entry);
    if (!book->history.count ||
        is_notable(MAX(now->peak_bytes - book->peak_made_bytes, 0), now->peak_bytes))
        account_for_peak(book, tracked, entry);
    holders_list(&book->holders, tracked, 0);
    account_make(&book->trial, entry->survey, now, &book->holders);
    stamp(&book->trial.account, entry->time_ns, entry->charge);
    if (entry->is_forced || differs(&book->trial.account, &book->latest.account)) {
        keep_trial(book, &book->latest);
        remember(book, &book->latest.account);
    }
    book->latest_held_bytes = tracked_bytes(tracked);
    if (entry->survey_before && improves_on_peak(book)) {
        account_make(&book->peak, entry->survey, now, &book->holders);
        stamp(&book->peak.account, entry->time_ns, entry->charge);
    }
    /* A rise too small for a new account. */
    struct account *peak = &book->peak.account;
    book->peak.is_changed |= now->peak_bytes > peak->figures.bytes;
    peak->owners[OWNER_UNEXPLAINED] += now->peak_bytes - peak->figures.bytes;
    peak->figures.bytes = now->peak_bytes;
}

bool book_is_behind(const struct book *book, const struct counters *now, int64_t held_bytes)
{
    return is_notable(now->bytes - book->latest.account.figures.bytes, now->bytes) ||
           is_notable(now->peak_bytes - book->peak.account.figures.bytes, now->bytes) ||
           is_notable(held_bytes - book->latest_held_bytes, now->bytes);
}
