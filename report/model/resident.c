#include "report/model/resident.h"

#include <sys/param.h>

const char *owner_name(enum resident_owner owner)
{
#define X(NAME, name) name,
    static const char *const names[] = {OWNERS(X)};
#undef X
    return names[owner];
}

const struct account *resident_at(const struct resident *resident, int64_t time_ns)
{
    size_t low = 0;
    for (size_t high = resident->history.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (resident->history.items[middle].time_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &resident->history.items[low - 1] : NULL;
}

int64_t account_own_bytes(const struct account *account)
{
    return account->bytes - account->owners[OWNER_INHERITED] - account->owners[OWNER_FILES] -
           account->owners[OWNER_PROFILER];
}

int64_t account_firm_charge(const struct account *account)
{
    bool is_known = account->charge_bytes >= 0 && account->cache_bytes >= 0;
    return is_known ? MAX(account->charge_bytes - account->cache_bytes, 0) : CAPTURE_UNKNOWN;
}

void resident_deinit(struct resident *resident)
{
    free(resident->peak.sites.items);
    free(resident->latest.sites.items);
    free(resident->history.items);
    free(resident->objects.items);
    free(resident->kills_seen.items);
}
