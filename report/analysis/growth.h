/* Finds the sites that were still growing when the run ended, or are now. One thread. */
#pragma once

#include "report/model/model.h"

struct growth {
    const struct site *site;
    int64_t since_ns, until_ns;
    int64_t bytes;      /* gained between the two */
    int64_t held_bytes; /* at until_ns */
};

/* Largest first. Declare it SCOPED. */
NAMED_ARRAY(growths, struct growth);

/* Leaves out ignored sites. */
struct growths space_growth(const struct space *space);
int64_t growth_per_second(const struct growth *growth);
