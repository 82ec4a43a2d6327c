#include "collector/core/ledger.h"

void ledger_deinit(struct ledger *ledger)
{
    vector_deinit(&ledger->sites);
    vector_deinit(&ledger->site_marks);
    vector_deinit(&ledger->changed);
    for (int tag = 0; tag < TAG_COUNT; tag++)
        id_table_deinit(&ledger->site_ids[tag]);
}

uint32_t ledger_add_site(struct ledger *ledger, uint32_t stack, enum site_tag tag)
{
    uint32_t id = ledger->sites.count;
    vector_push(&ledger->site_marks, (struct site_marks){0});
    vector_push(&ledger->sites, (struct site){.stack = stack, .tag = tag});
    id_table_set(&ledger->site_ids[tag], stack, id + 1);
    /* A capture numbers sites without gaps, so even one that is never used is written. */
    ledger_save_marks(ledger, id);
    return id;
}

void ledger_take_mark(struct ledger *ledger, enum mark_id mark, uint64_t time_ns, uint32_t scope)
{
    ledger->marks[mark] = (struct mark){++ledger->epoch, time_ns, ledger->live, scope};
}

void ledger_save_marks(struct ledger *ledger, uint32_t id)
{
    struct site *site = &ledger->sites.items[id];
    for (int mark = 0; mark < MARK_COUNT; mark++)
        if (ledger->marks[mark].epoch > site->epoch)
            ledger->site_marks.items[id].at[mark] = site->live;
    site->epoch = ledger->epoch;
    if (!site->is_changed) {
        vector_push(&ledger->changed, id);
        site->is_changed = true;
    }
}

struct holding ledger_site_at(const struct ledger *ledger, uint32_t id, enum mark_id mark)
{
    const struct site *site = &ledger->sites.items[id];
    return ledger->marks[mark].epoch > site->epoch ? site->live
                                                   : ledger->site_marks.items[id].at[mark];
}

void ledger_forget_changes(struct ledger *ledger)
{
    vector_for_each (id, &ledger->changed)
        ledger->sites.items[*id].is_changed = false;
    ledger->changed.count = 0;
}

void ledger_inherit_site(struct ledger *ledger, uint32_t id, struct holding held)
{
    ledger->sites.items[id].live = held;
    ledger->sites.items[id].epoch = 0;
}

void ledger_check(const struct ledger *ledger)
{
    struct holding live = {0}, at[MARK_COUNT] = {0};
    for (uint32_t id = 0; id < ledger->sites.count; id++) {
        holding_add(&live, ledger->sites.items[id].live);
        for (int mark = 0; mark < MARK_COUNT; mark++)
            holding_add(&at[mark], ledger_site_at(ledger, id, mark));
    }
    INVARIANT(memcmp(&live, &ledger->live, sizeof live) == 0 && live.bytes <= ledger_peak(ledger));
    for (int mark = 0; mark < MARK_COUNT; mark++)
        INVARIANT(memcmp(&at[mark], &ledger->marks[mark].held, sizeof live) == 0);
}
