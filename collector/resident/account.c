#include "collector/resident/account.h"

#include <sys/param.h>

/* A site is kept from this share of the whole, or of what is held. */
enum { LEAST_SHARE = 500 };
/* An account that differs from its survey by this share is an estimate. */
enum { ESTIMATED_SHARE = 10, RESERVATION_SHARE = 10 };

static int64_t scaled(int64_t bytes, int64_t part, int64_t whole)
{
    return whole > 0 ? (int64_t)((__int128)bytes * part / whole) : 0;
}

/* Anonymous or shared memory, while it is being divided. */
struct division {
    const struct survey *survey;
    struct holders *holders;
    bool is_shared;
    int64_t spare_bytes;  /* below 0 if too much has been given out */
    bool doubts_mappings; /* large ones get nothing that no survey has seen */
};

#define for_each_holder(holder, division)                \
    vector_for_each (holder, &(division)->holders->list) \
        if (holder->is_shared == (division)->is_shared)

static const struct holder *surveyed(const struct survey *survey, const struct holder *holder)
{
    static const struct holder nothing;
    return holders_find(&survey->holders, holder->kind, holder->site) ?: &nothing;
}

enum { BEGUN_BYTES = 4 << 20 }; /* more than the huge page that its header may take */
/* Where memory that no survey has seen may have gone, the likeliest first. */
enum room { NEW_SMALL_BLOCKS, NEW_BLOCKS, BEGUN_BLOCKS, ANY_BLOCKS };

static bool has_large_mappings(const struct holder *holder)
{
    return holder->kind == KIND_MMAP && holder->held_bytes / BEGUN_BYTES >= holder->blocks;
}

static int64_t room_in(const struct division *division, const struct holder *holder,
                       enum room which)
{
    const struct holder *then = surveyed(division->survey, holder);
    int64_t room = holder->held_bytes - holder->resident_bytes;
    int64_t gained = holder->held_bytes - then->held_bytes;
    int64_t given = holder->resident_bytes - MIN(then->resident_bytes, holder->held_bytes);
    if (which == NEW_SMALL_BLOCKS &&
        (holder->kind != KIND_HOST || gained / LARGE_BLOCK_BYTES >= holder->blocks - then->blocks))
        return 0;
    if (division->doubts_mappings && (which == NEW_BLOCKS || division->holders->is_past) &&
        has_large_mappings(holder))
        return 0;
    if (which == BEGUN_BLOCKS && then->resident_bytes < BEGUN_BYTES)
        return 0;
    /* Had a block that is still there been touched at a past peak, it would be resident now. */
    if (which >= BEGUN_BLOCKS && division->holders->is_past &&
        holder->freed_bytes == then->freed_bytes)
        return 0;
    return MAX(which >= BEGUN_BLOCKS ? room : MIN(gained - given, room), 0);
}

/* If the blocks have room for much more than is spare, a holder gets only what the others could not
 * have taken; and at a past peak nothing, since the blocks of that peak may not be listed. */
static void give_out(struct division *division, enum room which)
{
    int64_t spare = MAX(division->spare_bytes, 0), all_room = 0;
    for_each_holder (holder, division)
        all_room += room_in(division, holder, which);
    bool is_full = which == NEW_SMALL_BLOCKS || all_room <= spare + spare / 4;
    if (!is_full && division->holders->is_past)
        return;
    for_each_holder (holder, division) {
        int64_t room = room_in(division, holder, which);
        /* A pool's reservation has room for anything, so it must have been seen to be filling. */
        if (has_large_mappings(holder) && room / 2 > spare &&
            surveyed(division->survey, holder)->resident_bytes < spare / RESERVATION_SHARE)
            continue;
        int64_t given = is_full ? scaled(room, MIN(spare, all_room), all_room)
                                : MAX(room - (all_room - spare), 0);
        holder->resident_bytes += given;
        division->spare_bytes -= given;
    }
}

/* New blocks are taken to be touched because they fit what is spare. If they fall well short of
 * it, and an older mapping could have taken it all, that is no longer a reason. */
static bool has_rival_mapping(const struct division *division)
{
    int64_t new_room = 0, old_room = 0;
    for_each_holder (holder, division) {
        int64_t room = room_in(division, holder, NEW_BLOCKS);
        new_room += room;
        if (holder->kind == KIND_MMAP)
            old_room = MAX(old_room, holder->held_bytes - holder->resident_bytes - room);
    }
    return new_room < division->spare_bytes / 4 * 3 && old_room >= division->spare_bytes;
}

/* More has gone than the ledgers can tell, as by madvise or swapping. */
static void take_back(struct division *division, int64_t *owners, int64_t whole)
{
    int64_t given = whole - division->spare_bytes;
    division->spare_bytes = whole;
    for_each_holder (holder, division)
        division->spare_bytes -= holder->resident_bytes =
            scaled(holder->resident_bytes, whole, given);
    for (int owner = 0; owners && owner < OWNER_COUNT; owner++)
        division->spare_bytes -= owners[owner] = scaled(owners[owner], whole, given);
}

static struct division begin_division(const struct survey *survey, struct holders *holders,
                                      bool is_shared, int64_t bytes)
{
    struct division division = {survey, holders, is_shared, bytes, false};
    for_each_holder (holder, &division)
        division.spare_bytes -= holder->resident_bytes;
    return division;
}

/* Of the heap's blocks: their resident bytes, and their number. */
static struct holding heap_of(const struct holders *holders)
{
    struct holding heap = {0};
    vector_for_each (holder, &holders->list)
        if (holder->kind == KIND_HOST)
            holding_add(&heap, (struct holding){holder->resident_bytes, holder->blocks});
    return heap;
}

static void divide_anonymous(int64_t *owners, const struct survey *survey, struct holders *holders,
                             const struct counters *counters)
{
    enum { USUAL_PADDING_BYTES = 16 };
    int64_t bytes = counters->anonymous_bytes;
    struct holding then = heap_of(&survey->holders), now = heap_of(holders);
    memcpy(owners, survey->owners, sizeof survey->owners);
    if (now.blocks < then.blocks)
        owners[OWNER_PADDING] =
            scaled(owners[OWNER_PADDING], (int64_t)now.blocks, (int64_t)then.blocks);
    int64_t freed = owners[OWNER_RETAINED] + (int64_t)(then.bytes - now.bytes) +
                    survey->owners[OWNER_PADDING] - owners[OWNER_PADDING];
    owners[OWNER_RETAINED] = 0;
    struct division division = begin_division(survey, holders, false, bytes);
    for (int owner = 0; owner < OWNER_COUNT; owner++)
        division.spare_bytes -= owners[owner];
    if (division.spare_bytes < 0)
        take_back(&division, owners, bytes);

    give_out(&division, NEW_SMALL_BLOCKS);
    division.doubts_mappings = has_rival_mapping(&division);
    give_out(&division, NEW_BLOCKS);
    int64_t padding = MIN(MAX((int64_t)(now.blocks - then.blocks), 0) * USUAL_PADDING_BYTES,
                          division.spare_bytes);
    owners[OWNER_PADDING] += padding;
    /* New blocks are the first to reuse freed ones, and to fill what the heap has grown by. */
    if (survey->owners[OWNER_RETAINED] && survey->counters.heap_end)
        freed += MAX(counters->heap_end - survey->counters.heap_end, 0);
    freed -= padding;
    vector_for_each (holder, &holders->list)
        if (holder->kind == KIND_HOST)
            freed -= MAX(holder->held_bytes - surveyed(survey, holder)->held_bytes, 0);
    if (holders->heap_peak_ns > survey->time_ns)
        freed = MAX(freed, holders->fallen_bytes);
    owners[OWNER_RETAINED] = MIN(MAX(freed, 0), division.spare_bytes - padding);
    division.spare_bytes -= padding + owners[OWNER_RETAINED];
    if (division.spare_bytes > bytes / ESTIMATED_SHARE / 4) {
        give_out(&division, BEGUN_BLOCKS);
        give_out(&division, ANY_BLOCKS);
    }
    owners[OWNER_UNEXPLAINED] += division.spare_bytes;
}

static int64_t divide_shared(const struct survey *survey, struct holders *holders, int64_t bytes)
{
    struct division division = begin_division(survey, holders, true, bytes);
    if (division.spare_bytes < 0)
        take_back(&division, NULL, bytes);
    give_out(&division, NEW_BLOCKS);
    if (bytes > survey->counters.shared_bytes)
        give_out(&division, ANY_BLOCKS);
    return division.spare_bytes;
}

static enum resident_owner owner_of(const struct holder *holder)
{
    return holder->kind == KIND_PINNED ? OWNER_PINNED
           : holder->is_shared         ? OWNER_SHARED
           : holder->kind == KIND_HOST ? OWNER_HEAP
                                       : OWNER_MAPPINGS;
}

static void add_site(struct detailed_account *made, enum resident_owner owner,
                     const struct holder *holder)
{
    if (holder->stack)
        vector_push(&made->sites, (struct capture_account_site){
                                      owner, holder->kind, holder->stack, holder->resident_bytes,
                                      holder->held_bytes, holder->blocks});
}

static void add_sites(struct detailed_account *made, const struct survey *survey,
                      const struct holders *holders)
{
    int64_t held = 0, resident = made->account.owners[OWNER_COPIED];
    vector_for_each (holder, &holders->list) {
        held += holder->held_bytes;
        resident += holder->resident_bytes;
    }
    made->sites.count = 0;
    vector_for_each (holder, &holders->list)
        if (holder->resident_bytes > resident / LEAST_SHARE ||
            holder->held_bytes > held / LEAST_SHARE)
            add_site(made, owner_of(holder), holder);
    vector_for_each (found, &survey->copies) {
        struct holder copy = *found;
        enum resident_owner owner = copy.is_shared ? OWNER_SHARED : OWNER_COPIED;
        int64_t then = copy.is_shared ? survey->counters.shared_bytes : survey->owners[owner];
        copy.resident_bytes =
            scaled(MIN(copy.resident_bytes, then), MIN(made->account.owners[owner], then), then);
        if (copy.resident_bytes > resident / LEAST_SHARE)
            add_site(made, owner, &copy);
    }
}

void account_make(struct detailed_account *made, const struct survey *survey,
                  const struct counters *counters, struct holders *holders)
{
    struct account *account = &made->account;
    vector_for_each (holder, &holders->list) {
        const struct holder *then = surveyed(survey, holder);
        holder->is_shared = then->held_bytes ? then->is_shared : holder->is_shared;
        holder->resident_bytes = MIN(then->resident_bytes, holder->held_bytes);
    }
    divide_anonymous(account->owners, survey, holders, counters);
    account->owners[OWNER_SHARED] = divide_shared(survey, holders, counters->shared_bytes);
    account->owners[OWNER_FILES] = counters->file_bytes;
    int64_t moved = 0;
    vector_for_each (holder, &holders->list) {
        account->owners[owner_of(holder)] += holder->resident_bytes;
        moved += MAX(holder->resident_bytes - surveyed(survey, holder)->resident_bytes, 0);
    }
    moved += MAX(account->owners[OWNER_UNEXPLAINED] - survey->owners[OWNER_UNEXPLAINED], 0);
    account->objects = survey->objects;
    account->figures = (struct capture_account){
        .bytes = counters->bytes,
        .anonymous_bytes = counters->anonymous_bytes,
        .forked_bytes = MIN(survey->forked_bytes, counters->anonymous_bytes),
        .surveyed_ns = survey->time_ns ? (int64_t)survey->time_ns : CAPTURE_UNKNOWN,
        .is_estimated = moved > counters->bytes / ESTIMATED_SHARE,
    };
    add_sites(made, survey, holders);
    made->is_changed = true;
}
