#include "report/view/resident.h"

#include "report/view/phrases.h"

#include <string.h>
#include <sys/param.h>

#define COPY_MARK " [copied]"

ORDER(by_bytes, struct owned, FALLING(bytes) ?: RISING(owner));

struct owner_list account_owners(const struct account *account)
{
    struct owner_list list = {0};
    for (enum resident_owner owner = 0; owner < OWNER_UNEXPLAINED; owner++)
        if (account->owners[owner])
            array_push(&list, {owner, account->owners[owner]});
    array_sort(&list, by_bytes);
    array_push(&list, {OWNER_UNEXPLAINED, account->owners[OWNER_UNEXPLAINED]});
    return list;
}

struct ranking account_rows(struct run *run, const struct account *account,
                            enum resident_owner owner)
{
    SCOPED struct weighed_stacks stacks = {0};
    SCOPED ARRAY(const struct account_site *) sites = { 0 };
    array_for_each (site, &account->sites) {
        if (site->bytes && !site->is_ignored && (owner == OWNER_COUNT || site->owner == owner)) {
            array_push(&sites, site);
            array_push(&stacks, {.stack = site->stack, .weight = site->bytes});
        }
    }
    stacks_summarise(run, &stacks, ROW_COLUMNS - strlen(COPY_MARK), NULL);
    struct ranking rows = {0};
    for (size_t i = 0; i < sites.count; i++) {
        const struct account_site *site = sites.items[i];
        bool is_marked = site->owner == OWNER_COPIED && owner != OWNER_COPIED;
        SCOPED char *summary =
            string_printf("%s%s", stacks.items[i].summary, is_marked ? COPY_MARK : "");
        array_push(
            &rows,
            {intern(&run->strings, summary), {site->bytes, site->blocks}, .stack = site->stack});
    }
    return ranking_merge(rows);
}

struct site_table account_table(struct run *run, const struct account *account,
                                const struct filters *filters, size_t usual)
{
    SCOPED struct ranking rows = account_rows(run, account, OWNER_COUNT);
    struct site_table table =
        ranking_table(run, &rows, TABLE_OF_LEVELS, account->bytes, filters, usual);
    array_for_each (site, &account->sites)
        table.ignored_bytes += site->is_ignored ? site->bytes : 0;
    return table;
}

int64_t site_resident_bytes(const struct space *space, const struct site *site)
{
    const struct resident *resident = &space->process->resident;
    bool is_at_end = space->process->run->filters->at.kind == MOMENT_END;
    array_for_each (listed, is_at_end ? &resident->latest.sites : &resident->peak.sites)
        if (listed->stack == site->stack && listed->kind == space->kind &&
            listed->owner != OWNER_COPIED)
            return listed->bytes;
    return UNKNOWN;
}

struct tenancy host_story(const struct host *host, int64_t time_ns)
{
    struct tenancy tenancy = host_at(host, time_ns);
    host_add_sites(host, &tenancy.account);
    return tenancy;
}

/* One process's own peak is the kernel's figure, and its account is the better made. */
struct tenancy host_peak(const struct host *host)
{
    struct tenancy joint = host_at(host, host->peak_time_ns);
    const struct account *largest = &host->processes.items[0]->resident.peak;
    array_for_each (process, &host->processes)
        if (account_own_bytes(&(*process)->resident.peak) > account_own_bytes(largest))
            largest = &(*process)->resident.peak;
    if (largest->bytes < joint.account.bytes - joint.account.bytes / 50)
        return host_story(host, host->peak_time_ns);
    struct tenancy alone = {*largest, .processes = 1};
    alone.account.sites = (typeof(alone.account.sites)){0};
    array_for_each (site, &largest->sites)
        array_push(&alone.account.sites, *site);
    return alone;
}

void tenancy_deinit(struct tenancy *tenancy)
{
    free(tenancy->account.sites.items);
}

struct phrase tenancy_phrase(const struct tenancy *tenancy)
{
    struct phrase phrase = phrase_of("%s%s resident", tenancy->account.is_merged ? "at most " : "",
                                     size_words(tenancy->account.bytes).text);
    if (tenancy->processes > 1)
        phrase_add(&phrase, " over %s", counted_words(tenancy->processes, "process").text);
    return phrase;
}

struct phrase limit_phrase(const struct host *host)
{
    return host->limit_bytes > 0 ? phrase_of(", of a %s limit", size_words(host->limit_bytes).text)
                                 : phrase_of("%s", "");
}

struct phrase charge_phrase(const struct account *account)
{
    enum { NOTABLE_SHARE = 20 };
    if (account->charge_bytes == UNKNOWN)
        return phrase_of("%s", "");
    struct phrase parts = {""};
    if (account->cache_bytes > account->charge_bytes / NOTABLE_SHARE)
        phrase_list(&parts,
                    phrase_of("%s cached files", size_words(account->cache_bytes).text).text);
    if (account->shared_bytes > account->charge_bytes / NOTABLE_SHARE)
        phrase_list(&parts,
                    phrase_of("%s shared memory", size_words(account->shared_bytes).text).text);
    return phrase_of("The whole cgroup was charged %s%s%s%s.",
                     size_words(account->charge_bytes).text, *parts.text ? " (" : "", parts.text,
                     *parts.text ? ")" : "");
}

struct row owned_row(const struct owned *owned)
{
    return ROW(TEXT("owner", owner_name(owned->owner)), NUMBER("bytes", owned->bytes));
}

struct row account_site_row(const struct account_site *site)
{
    return (struct row){{
        TEXT("owner", owner_name(site->owner)),
        TEXT("kind", space_kind_name(site->kind)),
        NUMBER("resident_bytes", site->bytes),
        NUMBER("held_bytes", site->held_bytes),
        STACK("stack", site->stack),
    }};
}

struct row resident_row(const struct process *process)
{
    const struct resident *resident = &process->resident;
    return (struct row){{
        NUMBER("peak_bytes", resident->peak.bytes),
        NUMBER("peak_time_ns", resident->peak.time_ns),
        FLAG("estimated", resident->peak.is_estimated),
        FLAG("killed_for_memory", resident->kill == KILL_FOR_MEMORY),
    }};
}

struct row host_row(const struct host *host, const struct tenancy *peak)
{
    return (struct row){{
        TEXT("host", host->name),
        NUMBER("processes", peak->processes),
        NUMBER("peak_bytes", peak->account.bytes),
        NUMBER("peak_time_ns", peak->account.time_ns),
        FLAG("peak_is_exact", !peak->account.is_merged),
        NUMBER("limit_bytes", host->limit_bytes),
        NUMBER("charge_bytes", peak->account.charge_bytes),
        NUMBER("machine_bytes", host->machine_bytes),
        FLAG("may_be_stale", host->may_be_stale || host->lacks_processes),
    }};
}
