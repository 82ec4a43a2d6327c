/* What the page shows of resident memory. */
#include "report/formats/html/parts.h"

#include "report/view/resident.h"

#include <sys/param.h>

enum { LISTED_SITES = 60 };

static void write_account(struct part *part, const char *key, const struct account *account)
{
    json_begin_object(&part->json, key);
    part_row(part, ROW(NUMBER("time_ns", account->time_ns), NUMBER("bytes", account->bytes),
                       FLAG("estimated", account->is_estimated)));
    SCOPED struct owner_list owners = account_owners(account);
    part_rows(part, "shares", owned, &owners, true, owned_row(owned));
    SCOPED struct ranking rows = account_rows(part->run, account, OWNER_COUNT);
    rows.count = MIN(rows.count, MIN(LISTED_SITES, part->detail));
    part_rows(part, "sites", row, &rows, true,
              ROW(TEXT("summary", row->summary), NUMBER("bytes", row->held.bytes)));
    json_end_object(&part->json);
}

/* Each point is the highest of a stretch: [time, bytes, then those of each owner]. */
static void write_timeline(struct part *part, const struct resident *resident)
{
    struct json *json = &part->json;
    size_t count = resident->history.count, stride = stride_for(count, MAX(part->detail, 64));
    json_begin_array(json, "timeline");
    for (size_t first = 0; first < count; first += stride) {
        const struct account *highest = &resident->history.items[first];
        for (size_t i = first; i < MIN(first + stride, count); i++)
            highest = resident->history.items[i].bytes > highest->bytes
                          ? &resident->history.items[i]
                          : highest;
        json_begin_array(json, NULL);
        json_int(json, NULL, resident->history.items[first].time_ns);
        json_int(json, NULL, highest->bytes);
        for (int owner = 0; owner < OWNER_COUNT; owner++)
            json_int(json, NULL, highest->owners[owner]);
        json_end_array(json);
    }
    json_end_array(json);
}

void write_resident(struct part *part, const struct resident *resident)
{
    struct json *json = &part->json;
    if (!resident->peak.bytes || !resident->history.count)
        return json_null(json, "resident");
    json_begin_object(json, "resident");
    json_int(json, "limit_bytes", resident->limit_bytes);
    json_begin_array(json, "owners");
    for (int owner = 0; owner < OWNER_COUNT; owner++)
        json_string(json, NULL, owner_name(owner));
    json_end_array(json);
    write_timeline(part, resident);
    write_account(part, "peak", &resident->peak);
    write_account(part, "end", &resident->latest);
    json_end_object(json);
}

static void write_host(struct part *part, const struct host *host)
{
    SCOPED_TENANCY struct tenancy peak = host_peak(host);
    part_row(part, host_row(host, &peak));
    part_text(part, "heading",
              phrase_of("%s%s", tenancy_phrase(&peak).text, limit_phrase(host).text).text);
    part_text(part, "charge", host->limit_bytes > 0 ? charge_phrase(&peak.account).text : "");
    write_account(part, "peak", &peak.account);
}

void write_hosts(struct part *part)
{
    SCOPED_HOSTS struct hosts hosts = run_hosts(part->run);
    json_objects(&part->json, "hosts", host, &hosts, true, write_host(part, host));
}
