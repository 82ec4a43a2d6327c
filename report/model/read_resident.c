/* Reads the records of common/capture/resident_records.h. */
#include "report/model/reader.h"

#include <sys/param.h>

static int64_t read_size(struct reader *reader, int64_t bytes)
{
    return reader_range(reader, bytes, 0, MAX_RESIDENT_BYTES, "resident size");
}

static int64_t optional_size(int64_t bytes)
{
    return bytes >= 0 && bytes <= MAX_RESIDENT_BYTES ? bytes : UNKNOWN;
}

/* NULL for a slot of a newer version. */
static struct account *place_of(struct reader *reader, int64_t slot, int64_t time_ns)
{
    struct resident *resident = &reader->process->resident;
    if (slot != ACCOUNT_HISTORY)
        return slot == ACCOUNT_PEAK     ? &resident->peak
               : slot == ACCOUNT_LATEST ? &resident->latest
                                        : NULL;
    while (resident->history.count && array_last(&resident->history).time_ns >= time_ns)
        resident->objects.count = resident->history.items[--resident->history.count].first_object;
    return reader_has_room(reader, resident->history.count, MAX_ITEMS, "accounts")
               ? array_push(&resident->history, {0})
               : NULL;
}

/* All of it is unexplained until its owners follow. */
void read_account(struct reader *reader, const struct capture_account *record)
{
    int64_t time_ns = reader_time(reader, reader_figure(reader, record->time_ns, "time"));
    struct account *account = reader->account = place_of(reader, record->slot, time_ns);
    if (!account)
        return;
    free(account->sites.items);
    int64_t bytes = read_size(reader, record->bytes);
    int64_t anonymous = MIN(read_size(reader, record->anonymous_bytes), bytes);
    *account = (struct account){
        .slot = record->slot,
        .time_ns = time_ns,
        .bytes = bytes,
        .anonymous_bytes = anonymous,
        .forked_bytes = MIN(read_size(reader, record->forked_bytes), anonymous),
        .surveyed_ns = reader_time(reader, record->surveyed_ns),
        .is_estimated = record->is_estimated > 0,
        .is_merged = record->is_merged > 0,
        .charge_bytes = optional_size(record->charge_bytes),
        .cache_bytes = optional_size(record->cache_bytes),
        .shared_bytes = optional_size(record->shared_bytes),
        .owners[OWNER_UNEXPLAINED] = bytes,
        .first_object = reader->process->resident.objects.count,
    };
}

static enum resident_owner read_owner(int64_t owner)
{
    return owner >= 0 && owner < OWNER_COUNT ? owner : OWNER_UNEXPLAINED;
}

void read_account_owner(struct reader *reader, const struct capture_account_owner *record)
{
    if (!reader->account)
        return;
    int64_t *owners = reader->account->owners;
    int64_t bytes =
        reader_range(reader, record->bytes, 0, owners[OWNER_UNEXPLAINED], "owner's size");
    owners[OWNER_UNEXPLAINED] -= bytes;
    owners[read_owner(record->owner)] += bytes;
}

void read_account_site(struct reader *reader, const struct capture_account_site *record)
{
    struct account *account = reader->account;
    if (account && account->slot != ACCOUNT_HISTORY &&
        reader_has_room(reader, account->sites.count, MAX_ACCOUNT_ITEMS, "sites in one account"))
        array_push(&account->sites,
                   {.owner = read_owner(record->owner),
                    .kind = reader_range(reader, record->kind, 0, KIND_COUNT - 1, "kind"),
                    .stack = reader_stack(reader, record->stack),
                    .bytes = reader_range(reader, record->bytes, 0, account->bytes, "site's size"),
                    .held_bytes = reader_figure(reader, record->held_bytes, "size"),
                    .blocks = read_size(reader, record->blocks)});
}

void read_account_object(struct reader *reader, const struct capture_account_object *record)
{
    struct account *account = reader->account;
    if (!account || account->slot != ACCOUNT_HISTORY ||
        !reader_has_room(reader, account->object_count++, MAX_ACCOUNT_ITEMS,
                         "objects in one account"))
        return;
    array_push(&reader->process->resident.objects,
               {record->key, read_owner(record->owner), read_size(reader, record->sole_bytes),
                read_size(reader, record->common_bytes)});
}

void read_host_limit(struct reader *reader, const struct capture_host_limit *record)
{
    struct resident *resident = &reader->process->resident;
    resident->limit_bytes = optional_size(record->limit_bytes);
    resident->machine_bytes = optional_size(record->machine_bytes);
    resident->kills = optional_size(record->kills);
    resident->kills_path = reader_optional_text(reader, record->kills_path);
}

void read_oom_kill(struct reader *reader, const struct capture_oom_kill *record)
{
    struct resident *resident = &reader->process->resident;
    if (reader_has_room(reader, resident->kills_seen.count, MAX_ITEMS, "kills"))
        array_push(&resident->kills_seen,
                   {reader_time(reader, reader_figure(reader, record->time_ns, "time")),
                    reader_figure(reader, record->kills_before, "count"),
                    reader_figure(reader, record->kills, "count")});
}
