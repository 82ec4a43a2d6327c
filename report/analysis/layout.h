/* Where a pool's segments and blocks lay at one time. One thread. */
#pragma once

#include "report/model/model.h"

/* By address, with each segment before its blocks. It is worked out from the event log and the
 * layout at the end, so it lacks whatever neither of them has. The run must be loaded
 * `with_events`. Declare it SCOPED. */
struct layout pool_layout(const struct space *pool, int64_t time_ns);
