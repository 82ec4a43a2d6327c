/* The data of the HTML report: one JSON value for the run, one for each process and one for each
 * space, so that the page unpacks only what it shows. One thread. */
#pragma once

#include "report/analysis/fold.h"
#include "report/base/json_writer.h"
#include "report/formats/labels.h"
#include "report/formats/sites.h"

/* `detail` is the most sites, points, moments or rows of any other kind that a part may hold. */
struct part {
    struct json json;
    struct run *run;
    const struct filters *filters;
    size_t detail;
};

/* Parts are numbered in this order: the run, then each process followed by its selected spaces. */
void write_run_part(struct part *part);
void write_process_part(struct part *part, const struct process *process);
void write_space_part(struct part *part, const struct space *space);

/* The members "timeline" and "history" of a space. Sites are numbered by their place in `sites`. */
void write_history(struct part *part, const struct space *space, const struct listed_sites *sites);

/* NULL gives null. */
static inline void part_text(struct part *part, const char *key, const char *text)
{
    json_string(&part->json, key, text ? printable(part->run, text) : NULL);
}

static inline const char *part_summary(struct part *part, const struct frame *stack)
{
    return stack_summary(part->run, stack,
                         (struct summary_style){.least_frames = 3, .columns = 90});
}
