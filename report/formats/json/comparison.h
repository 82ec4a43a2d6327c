/* What `diff` found, as JSON; docs/json.md describes it. One thread. */
#pragma once

#include "report/view/comparison.h"

#include <stdio.h>

struct verdict {
    struct budget budget;
    enum exit_status status;
};

NAMED_ARRAY(verdicts, struct verdict);

void write_json_comparisons(FILE *out, struct run runs[SIDES],
                            const struct comparisons *comparisons, const struct verdicts *verdicts,
                            const struct filters *filters);
