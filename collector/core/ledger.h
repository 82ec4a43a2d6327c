/* One space's figures, as a plain function of the changes made to it. Under the drain lock.
 *
 * A mark is an instant. Taking one only raises the epoch; a site saves what it held at the marks
 * that it has not seen on its next change, so each change costs O(1). */
#pragma once

#include "collector/base/id_table.h"
#include "collector/base/map.h"
#include "collector/base/vector.h"
#include "common/capture/format.h"
#include "common/space_kind.h"

struct holding {
    uint64_t bytes, blocks;
};

static inline void holding_add(struct holding *sum, struct holding amount)
{
    sum->bytes += amount.bytes;
    sum->blocks += amount.blocks;
}

struct site {
    struct holding live;
    uint64_t allocations, total_bytes;
    uint64_t epoch; /* of its last change */
    uint32_t stack;
    uint8_t tag;
    bool is_changed; /* it is in the ledger's `changed` */
};

/* Kept apart from the sites, which are changed far more often. */
struct site_marks {
    struct holding at[MARK_COUNT];
};

struct mark {
    uint64_t epoch; /* 0: never taken */
    uint64_t time_ns;
    struct holding held;
    uint32_t scope;
};

/* Zero is empty. */
struct ledger {
    struct holding live;
    uint64_t total_bytes, allocations;
    uint64_t inherited_blocks; /* that are older than the ledger */
    uint64_t epoch;
    VECTOR(struct site) sites;
    VECTOR(struct site_marks) site_marks;
    VECTOR(uint32_t) changed;            /* sites changed since ledger_forget_changes */
    struct id_table site_ids[TAG_COUNT]; /* by stack: the site, plus 1 */
    struct mark marks[MARK_COUNT];
};

void ledger_deinit(struct ledger *ledger);
/* The sites add up to the whole, now and at every mark. */
void ledger_check(const struct ledger *ledger);
void ledger_take_mark(struct ledger *ledger, enum mark_id mark, uint64_t time_ns, uint32_t scope);
struct holding ledger_site_at(const struct ledger *ledger, uint32_t site, enum mark_id mark);
void ledger_forget_changes(struct ledger *ledger);
/* For a ledger that began with `live` set: a new site has held this much since then. */
void ledger_inherit_site(struct ledger *ledger, uint32_t site, struct holding held);

/* The slow paths of the functions below. */
__attribute__((noinline)) uint32_t ledger_add_site(struct ledger *ledger, uint32_t stack,
                                                   enum site_tag tag);
__attribute__((noinline)) void ledger_save_marks(struct ledger *ledger, uint32_t site);

/* Finds or adds a site. Adding moves the sites. */
static inline uint32_t ledger_site(struct ledger *ledger, uint32_t stack, enum site_tag tag)
{
    uint32_t found = id_table_get(&ledger->site_ids[tag], stack);
    return found ? found - 1 : ledger_add_site(ledger, stack, tag);
}

static inline uint64_t ledger_peak(const struct ledger *ledger)
{
    return ledger->marks[MARK_PEAK].held.bytes;
}

static inline uint64_t ledger_frees(const struct ledger *ledger)
{
    return ledger->inherited_blocks + ledger->allocations - ledger->live.blocks;
}

static inline struct site *ledger_touch(struct ledger *ledger, uint32_t id)
{
    struct site *site = &ledger->sites.items[id];
    if (site->epoch != ledger->epoch || !site->is_changed)
        ledger_save_marks(ledger, id);
    return site;
}

/* Puts back what ledger_remove took, without counting an allocation. */
static inline void ledger_restore(struct ledger *ledger, uint32_t id, struct holding amount)
{
    holding_add(&ledger_touch(ledger, id)->live, amount);
    holding_add(&ledger->live, amount);
}

static inline void ledger_add(struct ledger *ledger, uint32_t id, struct holding amount)
{
    ledger_restore(ledger, id, amount);
    struct site *site = &ledger->sites.items[id];
    site->allocations += amount.blocks;
    site->total_bytes += amount.bytes;
    ledger->allocations += amount.blocks;
    ledger->total_bytes += amount.bytes;
}

static inline void ledger_remove(struct ledger *ledger, uint32_t id, struct holding amount)
{
    INVARIANT(ledger->sites.items[id].live.bytes >= amount.bytes &&
              ledger->sites.items[id].live.blocks >= amount.blocks);
    ledger_restore(ledger, id, (struct holding){-amount.bytes, -amount.blocks});
}
