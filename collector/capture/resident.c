/* The records of resident memory and its limit. */
#include "collector/base/pages.h"
#include "collector/capture/records.h"

#include <sys/param.h>

static void put_object(struct update *update, int key, enum resident_owner owner,
                       struct object_pages pages)
{
    if (pages.sole || pages.common)
        UPDATE_PUT(update, ACCOUNT_OBJECT, account_object, key, owner, pages.sole * page_bytes(),
                   pages.common * page_bytes());
}

static void put_account(struct update *update, const struct account *account,
                        enum account_slot slot)
{
    struct capture_account figures = account->figures;
    figures.slot = slot;
    update_put(update, RECORD_ACCOUNT, &figures);
    for (int owner = 0; owner < OWNER_COUNT; owner++)
        if (account->owners[owner])
            UPDATE_PUT(update, ACCOUNT_OWNER, account_owner, owner, account->owners[owner]);
    for (int key = 0; slot == ACCOUNT_HISTORY && key < OBJECT_BUCKETS; key++) {
        put_object(update, key, OWNER_FILES, account->objects.files[key]);
        put_object(update, key, OWNER_SHARED, account->objects.segments[key]);
    }
}

static void put_detailed(struct update *update, struct detailed_account *detailed,
                         enum account_slot slot)
{
    if (!update_takes_at_once(update, &detailed->is_changed) || !detailed->account.figures.bytes)
        return;
    put_account(update, &detailed->account, slot);
    vector_for_each (site, &detailed->sites) {
        struct capture_account_site record = *site;
        record.stack = update_stack(update, site->stack);
        update_put(update, RECORD_ACCOUNT_SITE, &record);
    }
}

static void put_limit(struct update *update, struct limit *limit)
{
    if (!update_takes_at_once(update, &limit->is_changed) || !limit->next_search_ns)
        return;
    UPDATE_PUT(update, HOST_LIMIT, host_limit, limit->cgroup.limit_bytes,
               limit->cgroup.machine_bytes, limit->kills, capture_string(limit->cgroup.kills_path));
    for (size_t i = 0; i < MIN(limit->seen_count, KEPT_KILLS); i++)
        update_put(update, RECORD_OOM_KILL, &limit->seen[i]);
}

void put_resident(struct update *update, struct resident *resident)
{
    put_limit(update, &resident->limit);
    put_detailed(update, &resident->book.peak, ACCOUNT_PEAK);
    put_detailed(update, &resident->book.latest, ACCOUNT_LATEST);
    bool is_whole = update->extent == EXTENT_WHOLE;
    for (size_t i = is_whole ? 0 : resident->book.written; i < resident->book.history.count; i++)
        put_account(update, &resident->book.history.items[i], ACCOUNT_HISTORY);
    if (!is_whole)
        resident->book.written = resident->book.history.count;
}
