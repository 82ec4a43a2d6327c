#include "collector/ledger.h"

void ledger_deinit(struct ledger *ledger)
{
    vector_deinit(&ledger->sites);
    vector_deinit(&ledger->site_marks);
    vector_deinit(&ledger->changed);
    map_deinit(&ledger->site_ids);
}

uint32_t ledger_site(struct ledger *ledger, uint32_t stack, enum site_tag tag)
{
    struct map_entry *entry = map_insert(&ledger->site_ids, (uint64_t)(tag + 1) << 32 | stack);
    if (!entry->value) {
        vector_push(&ledger->site_marks, (struct site_marks){0});
        vector_push(&ledger->sites, (struct site){.stack = stack, .tag = tag});
        entry->value = ledger->sites.count;
        /* A capture numbers sites without gaps, so even one that is never used is written. */
        ledger_save_marks(ledger, entry->value - 1);
    }
    return entry->value - 1;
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
