/* Resident memory in JSON. */
#include "report/formats/json/parts.h"

#include "report/view/resident.h"

static void write_account(struct json *json, const struct account *account)
{
    SCOPED struct owner_list owners = account_owners(account);
    json_rows(json, "breakdown", owned, &owners, true, owned_row(owned));
}

static void write_sites(struct json *json, const struct account *account)
{
    json_rows(json, "sites", site, &account->sites, !site->is_ignored, account_site_row(site));
}

void json_resident(struct json *json, const struct process *process)
{
    const struct resident *resident = &process->resident;
    if (!resident->peak.bytes)
        return json_null(json, "resident");
    json_begin_object(json, "resident");
    json_cells(json, resident_row(process));
    json_begin_array(json, "timeline");
    array_for_each (account, &resident->history)
        json_ints(json, NULL, account->time_ns, account->bytes);
    json_end_array(json);
    write_account(json, &resident->peak);
    write_sites(json, &resident->peak);
    json_begin_object(json, "at_end");
    json_cells(json, ROW(NUMBER("time_ns", resident->latest.time_ns),
                         NUMBER("bytes", resident->latest.bytes),
                         FLAG("estimated", resident->latest.is_estimated)));
    write_account(json, &resident->latest);
    write_sites(json, &resident->latest);
    json_end_object(json);
    json_end_object(json);
}

static void write_host(struct json *json, const struct host *host)
{
    SCOPED_TENANCY struct tenancy peak = host_peak(host);
    json_cells(json, host_row(host, &peak));
    write_account(json, &peak.account);
}

void json_hosts(struct json *json, const struct run *run)
{
    SCOPED_HOSTS struct hosts hosts = run_hosts(run);
    json_objects(json, "hosts", host, &hosts, true, write_host(json, host));
}
