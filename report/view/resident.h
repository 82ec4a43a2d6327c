/* What a report says of resident memory. One thread. */
#pragma once

#include "report/analysis/hosts.h"
#include "report/view/ranking.h"
#include "report/view/rows.h"

struct owned {
    enum resident_owner owner;
    int64_t bytes;
};

/* Declare it SCOPED. */
NAMED_ARRAY(owner_list, struct owned);

/* Those that have something, largest first; and last "unexplained", whatever it has. */
struct owner_list account_owners(const struct account *account);
/* Its sites by their resident bytes. With `owner`, only that one's; else give OWNER_COUNT. */
struct ranking account_rows(struct run *run, const struct account *account,
                            enum resident_owner owner);
struct site_table account_table(struct run *run, const struct account *account,
                                const struct filters *filters, size_t usual);
/* At the process's resident peak, or with --at end at its end. UNKNOWN for a smaller site. */
int64_t site_resident_bytes(const struct space *space, const struct site *site);

/* The job on a host at an instant, with its sites. Declare it SCOPED_TENANCY. */
struct tenancy host_story(const struct host *host, int64_t time_ns);
/* The same at its peak. */
struct tenancy host_peak(const struct host *host);
void tenancy_deinit(struct tenancy *tenancy);
#define SCOPED_TENANCY __attribute__((cleanup(tenancy_deinit)))

/* "1.8 GiB resident over 5 processes" */
struct phrase tenancy_phrase(const struct tenancy *tenancy);
/* ", of a 16.0 GiB limit", or nothing. */
struct phrase limit_phrase(const struct host *host);
/* "The cgroup was charged 3.0 GiB, of which ...", or nothing. */
struct phrase charge_phrase(const struct account *account);

struct row owned_row(const struct owned *owned);
struct row account_site_row(const struct account_site *site);
struct row resident_row(const struct process *process);
struct row host_row(const struct host *host, const struct tenancy *peak);
