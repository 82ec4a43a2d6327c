/* Packs the data of the HTML report, with as much detail as keeps the page small. */
#include "report/formats/formats.h"

#include "report/base/message.h"
#include "report/formats/html/parts.h"

#include <sys/param.h>

enum {
    MOST_DETAIL = 1 << 17,
    LEAST_DETAIL = 8,
    MAX_PACKED_BYTES = 7000000, /* of all parts; under 10 MB in base64 */
    MAX_PART_BYTES = 24 << 20,  /* unpacked; this bounds the time to open one */
};

struct packing {
    struct part part;
    char *plain;
    size_t plain_bytes, packed_bytes;
    bool is_too_large;
    ARRAY(struct bytes) packed;
};

static struct part *begin_part(struct packing *packing)
{
    packing->part.json =
        (struct json){.out = memory_stream_open(&packing->plain, &packing->plain_bytes)};
    json_begin_object(&packing->part.json, NULL);
    return &packing->part;
}

static void end_part(struct packing *packing, struct bytes *packed)
{
    json_end_object(&packing->part.json);
    memory_stream_close(packing->part.json.out);
    bool can_shrink = packing->part.detail > LEAST_DETAIL;
    packing->is_too_large = can_shrink && packing->plain_bytes > MAX_PART_BYTES;
    if (!packing->is_too_large) {
        *packed = gzip(packing->plain, packing->plain_bytes);
        array_trim(packed);
        packing->packed_bytes += packed->count;
        packing->is_too_large = can_shrink && packing->packed_bytes > MAX_PACKED_BYTES;
    }
    free(packing->plain);
}

static void discard_parts(struct packing *packing)
{
    array_for_each (packed, &packing->packed)
        free(packed->items);
    free(packing->packed.items);
    *packing = (struct packing){.part = packing->part};
}

/* The run's part is written last, to hold the warnings that the others raise. */
static bool pack(struct packing *packing)
{
    array_push(&packing->packed, {0});
    run_for_each_process (process, packing->part.run) {
        write_process_part(begin_part(packing), process);
        end_part(packing, array_push(&packing->packed, {0}));
        array_for_each (space, &process->spaces) {
            if (space->is_selected && !packing->is_too_large) {
                write_space_part(begin_part(packing), space);
                end_part(packing, array_push(&packing->packed, {0}));
            }
        }
        if (packing->is_too_large)
            return false;
    }
    write_run_part(begin_part(packing));
    end_part(packing, packing->packed.items);
    return !packing->is_too_large;
}

/* More detail than this would change nothing. */
static size_t useful_detail(const struct run *run)
{
    size_t detail = LEAST_DETAIL;
    run_for_each_process (process, run) {
        detail = MAX(detail, MAX(process->scope_spans.count, longest_table(process)));
        detail =
            MAX(detail, MAX(process->resident.history.count, process->resident.peak.sites.count));
        array_for_each (space, &process->spaces)
            detail = MAX(MAX(detail, space->sites.count),
                         MAX(space->timeline.count, space->snapshots.count));
    }
    return MIN(detail, MOST_DETAIL);
}

void write_html(FILE *out, struct run *run, const struct filters *filters)
{
    struct packing packing = {.part = {.run = run, .filters = filters}};
    packing.part.detail = useful_detail(run);
    while (!pack(&packing)) {
        discard_parts(&packing);
        packing.part.detail = MAX(packing.part.detail / 2, LEAST_DETAIL);
    }
    progress_clear();
    write_page(out, packing.packed.items, packing.packed.count);
    discard_parts(&packing);
}
