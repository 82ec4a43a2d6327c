#include "collector/capture/update.h"

#include "common/capture/limits.h"

void update_begin(struct update *update, enum extent extent)
{
    update->extent = extent;
    update->bytes.count = update->lasting_bytes = update->waiting = 0;
    update->is_too_large = false;
}

bool update_begin_chunk(struct update *update)
{
    if (!vector_reserve(&update->bytes, update->bytes.count + sizeof(struct chunk_header)))
        return false;
    update->chunk_start = update->bytes.count;
    update->bytes.count += sizeof(struct chunk_header);
    return true;
}

void update_end_chunk(struct update *update, enum chunk_kind kind)
{
    uint8_t *start = update->bytes.items + update->chunk_start;
    size_t length = update->bytes.count - update->chunk_start - sizeof(struct chunk_header);
    update->is_too_large |= length > MAX_CHUNK_BYTES;
    chunk_seal(start, kind, length);
}

bool update_put(struct update *update, enum record_type type, const void *record)
{
    size_t bound = update->bytes.count + capture_bound(type, record);
    if (!vector_reserve(&update->bytes, bound))
        return false;
    uint8_t *start = update->bytes.items + update->bytes.count;
    size_t length = capture_encode(type, record, start) - start;
    update->bytes.count += length;
    update->allowance.credit[update->payer] -= length;
    if (update->payer == PAYER_NOBODY || update->payer == DETAIL_HISTORY)
        update->lasting_bytes += length;
    return true;
}

int64_t update_credit(struct update *update, enum capture_detail detail)
{
    update->payer = detail;
    return update->extent == EXTENT_ROUTINE ? update->allowance.credit[detail] : INT64_MAX;
}

bool update_takes_at_once(struct update *update, bool *is_changed)
{
    update->payer = PAYER_TOTALS;
    if (update->extent == EXTENT_WHOLE)
        return true;
    bool was_changed = *is_changed;
    *is_changed = false;
    return was_changed;
}

bool update_takes(struct update *update, enum capture_detail detail, struct turns *turns, size_t i,
                  bool *is_changed)
{
    if (i >= turns->known) {
        update_takes_at_once(update, is_changed);
        update->payer = PAYER_NOBODY;
        return true;
    }
    if (!*is_changed)
        return false;
    if (update_credit(update, detail) <= 0) {
        update->waiting |= 1 << detail;
        return false;
    }
    turns->next = i + 1;
    *is_changed = false;
    return true;
}
