/* Memory shared between processes. An importer gets addresses and no bytes in its ledger, and sees
 * none of the exporter's data. Call only under the driver's lock. */
#pragma once

#include <sys/types.h>

#include "tests/sim/driver/device.h"

/* The contents of every kind of shareable handle. Both processes must see the same devices. */
struct ticket {
    pid_t exporter;
    CUmemLocation location;
    uint64_t id, bytes;
};

struct ticket ticket_for(const struct object *object, const struct device *device, uint64_t bytes);
bool ticket_is_ours(const struct ticket *ticket);
struct device *ticket_device(const struct ticket *ticket);
CUresult ticket_to_descriptor(int *descriptor, CUmemAllocationHandleType type,
                              struct ticket ticket);
CUresult ticket_from_descriptor(struct ticket *ticket, void *descriptor,
                                CUmemAllocationHandleType type);
