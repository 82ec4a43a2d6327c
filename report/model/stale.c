/* Makes up for the detail that a busy process had not saved yet, and says what that is. */
#include "report/model/reader.h"

#include <sys/param.h>

/* Stops at 0. If the sites have more than their space, they fail to add up later. */
static void take_off(int64_t *left, int64_t part)
{
    *left = part > *left ? 0 : *left - MAX(part, 0);
}

static void take_off_holding(struct holding *left, struct holding part)
{
    take_off(&left->bytes, part.bytes);
    take_off(&left->blocks, part.blocks);
}

void add_remainder_site(struct reader *reader, struct space *space, struct epochs *epochs)
{
    struct site rest = {.allocations = MIN(MAX(space->allocations, 0), MAX_FIGURE),
                        .total_bytes = MAX(space->total_bytes, 0),
                        .live = space->live};
    array_for_each (site, &space->sites) {
        take_off(&rest.allocations, site->allocations);
        take_off(&rest.total_bytes, site->total_bytes);
        take_off_holding(&rest.live, site->live);
    }
    bool is_needed = rest.allocations || rest.total_bytes || rest.live.bytes || rest.live.blocks;
    struct site_epoch marks = {.epoch = INT64_MAX};
    for (int mark = 0; mark < MARK_COUNT; mark++) {
        marks.at[mark] = space->marks[mark].held;
        for (size_t i = 0; space->marks[mark].is_taken && i < space->sites.count; i++)
            take_off_holding(&marks.at[mark], site_at_mark(space, epochs, i, mark));
        is_needed |= marks.at[mark].bytes || marks.at[mark].blocks;
    }
    if (!is_needed)
        return;
    struct run *run = reader->run;
    rest.stack = intern_frame(run, NULL, intern_marker_location(run, STACK_UNSAVED), STACK_UNSAVED);
    array_push(&space->sites, rest);
    array_push(&epochs->sites, marks);
}

void note_stale_details(struct reader *reader)
{
    static const char *const notes[DETAIL_COUNT] = {
        [DETAIL_SITES] = "Sites changed faster than they were saved. Totals and peaks are exact. "
                         "A site held at least what it shows, and the rest is under [unsaved].",
        [DETAIL_EVENTS] = "The event log has gaps, because events came faster than they could be "
                          "saved, or the disk was full. No figure is drawn from it.",
        [DETAIL_COUNTS] = "The counts of single kernels and errors may be too low, because they "
                          "changed faster than they were saved. Their totals are exact.",
        [DETAIL_SCOPES] = "The figures of some scopes lack their latest repeats, because they "
                          "changed faster than they were saved.",
    };
    struct process *process = reader->process;
    for (int detail = 0; detail < DETAIL_COUNT; detail++)
        if (process->stale & 1U << detail && notes[detail])
            array_push(&process->notes, intern(&reader->run->strings, notes[detail]));
}
