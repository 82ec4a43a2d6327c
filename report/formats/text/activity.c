/* Scopes, kernels, transfers and the probe state. */
#include "report/formats/text/sections.h"

#include "report/analysis/category.h"
#include "report/symbols/short_name.h"
#include "report/symbols/symbols.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum { USUAL_SCOPES = 10, USUAL_KERNELS = 4 };

struct scope_row {
    const struct scope *scope;
    struct scope_usage usage;
};

NAMED_ARRAY(scope_rows, struct scope_row);

ORDER(by_increase, struct scope_row, FALLING(usage.peak_increase_bytes) ?: RISING(scope));

/* Each scope before those inside it, and siblings in the order in which they first opened. */
static int by_nesting(const void *a, const void *b, void *process)
{
    const struct scope *x = ((const struct scope_row *)a)->scope;
    const struct scope *y = ((const struct scope_row *)b)->scope;
    int by_depth = COMPARE(x->depth, y->depth);
    while (x->parent != y->parent) {
        if (x->depth >= y->depth)
            x = process_scope(process, x->parent);
        else
            y = process_scope(process, y->parent);
    }
    return x == y ? by_depth : COMPARE(x, y);
}

static bool print_scope_table(struct page *page, const struct process *process, const char *space)
{
    SCOPED struct scope_rows rows = {0};
    array_for_each (scope, &process->scopes)
        array_for_each (usage, &scope->usage)
            if (scope->is_selected && strcmp(usage->space, space) == 0 && usage->peak_bytes > 0)
                array_push(&rows, {scope, *usage});
    if (!rows.count)
        return false;
    size_t count = rows.count;
    array_sort(&rows, by_increase);
    rows.count = MIN(count, page_rows(page, USUAL_SCOPES));
    qsort_r(rows.items, rows.count, sizeof *rows.items, by_nesting, (void *)process);

    bool is_sampled = strcmp(space, "host") == 0 && process->host_mode == HOST_SAMPLED;
    page_heading(page, STRONG, "Scopes, %s%s", space, sampled_remark(is_sampled));
    page_print(page, PLAIN, 0, "%11s %14s %12s %10s  path", "peak", "peak increase", "net change",
               "times");
    array_for_each (row, &rows)
        page_print(page, PLAIN, 54, "%11s %14s %12s %10s  %s",
                   size_words(row->usage.peak_bytes).text,
                   change_words(row->usage.peak_increase_bytes).text,
                   change_words(row->usage.delta_bytes).text, count_words(row->scope->count).text,
                   phrase_fit(row->scope->path, 90, false).text);
    if (count > rows.count)
        page_line(page, "and %s with smaller increases",
                  counted_words((int64_t)(count - rows.count), "scope").text);
    return true;
}

void print_scopes(struct page *page, const struct process *process)
{
    if (!process->scopes.count)
        return;
    /* The full report has room for one table: that of the most telling space. */
    static const char *const favourites[] = {"pool:" TORCH_POOL, "device"};
    bool wants_all = page->filters->scope || page->filters->spaces.count;
    for (size_t i = 0; !wants_all && i < COUNT_OF(favourites); i++)
        if (print_scope_table(page, process, favourites[i]))
            return;
    SCOPED struct table shown = {0};
    for (int wants_gpu = 1; wants_gpu >= 0; wants_gpu--) {
        array_for_each (space, &process->spaces) {
            void **place = table_place_of(&shown, (uintptr_t)space->name);
            if (*place || !space->is_selected || space_is_gpu(space) != wants_gpu)
                continue;
            *place = page;
            if (print_scope_table(page, process, space->name) && !wants_all)
                return;
        }
    }
}

static struct phrase shape_phrase(const int64_t shape[3])
{
    int axes = shape[2] > 1 ? 3 : shape[1] > 1 ? 2 : 1;
    struct phrase phrase = {""};
    for (int axis = 0; axis < axes; axis++)
        phrase_add(&phrase, "%s%" PRId64, axis ? "x" : "", shape[axis]);
    return shape[0] > 0 ? phrase : phrase_of("unknown");
}

static void print_kernel(struct page *page, const struct kernel *kernel)
{
    struct phrase shape = phrase_of("grid %s, block %s", shape_phrase(kernel->grid).text,
                                    shape_phrase(kernel->block).text);
    if (kernel->shared_bytes > 0)
        phrase_add(&shape, ", %s shared", size_words(kernel->shared_bytes).text);
    if (kernel->timed_launches)
        phrase_add(&shape, ", %s each", time_words(kernel->total_ns / kernel->timed_launches).text);
    const char *name =
        kernel->name ? short_name(page->run, demangle(page->run, kernel->name)) : "unnamed kernel";
    page_print(page, PLAIN, 15, "%11s  %s: %s", count_words(kernel->launches).text,
               phrase_fit(name, 80, false).text, shape.text);
}

static void print_transfers(struct page *page, const struct process *process)
{
    static const char *const directions[TRANSFER_DIRECTION_COUNT] = {
        [TRANSFER_HOST_TO_DEVICE] = "host to device",
        [TRANSFER_DEVICE_TO_HOST] = "device to host",
        [TRANSFER_DEVICE_TO_DEVICE] = "device to device",
        [TRANSFER_HOST_TO_HOST] = "host to host",
    };
    size_t count = 0;
    for (int direction = 0; direction < TRANSFER_DIRECTION_COUNT; direction++) {
        const struct capture_transfer *transfer = &process->transfers[direction];
        if (transfer->copies <= 0)
            continue;
        if (!count++)
            page_heading(page, STRONG, "Transfers");
        page_print(page, PLAIN, 0, "%11s  %s, in %s", size_words(transfer->bytes).text,
                   directions[direction], counted_words(transfer->copies, "copy").text);
    }
}

void print_kernels(struct page *page, const struct process *process)
{
    const struct capture_probe *probe = &process->probe;
    if (process->kernels.count || probe->kernels_total > 0)
        page_heading(page, STRONG, "Kernels: %s%s%s",
                     counted_words(probe->kernels_total, "launch").text,
                     probe->kernels_estimated > 0 ? " (estimated)" : "",
                     probe->graph_launches > 0
                         ? phrase_of(", counting those of %s",
                                     counted_words(probe->graph_launches, "graph launch").text)
                               .text
                         : "");
    size_t rows = page_rows(page, USUAL_KERNELS);
    for (size_t i = 0; i < process->kernels.count && i < rows; i++)
        print_kernel(page, &process->kernels.items[i]);
    if (process->kernels.count > rows)
        page_line(page, "and %s",
                  counted_words((int64_t)(process->kernels.count - rows), "more kernel").text);
    print_transfers(page, process);
}

void print_probe(struct page *page, const struct process *process)
{
    const struct capture_probe *probe = &process->probe;
    if (!process->devices.count && probe->allocations_total <= 0 && probe->oom_total <= 0 &&
        probe->kernels_total <= 0) {
        page_heading(page, PLAIN, "No use of CUDA was seen.");
        return;
    }
    page_heading(page, STRONG, "Probe");
    page_line(page, "%s, %s out of memory, generation %s; %s, %s in flight",
              counted_words(probe->allocations_total, "allocation").text,
              count_words(probe->oom_total).text, count_words(probe->max_generation_observed).text,
              counted_words(probe->kernels_total, "kernel").text,
              count_words(probe->kernels_in_flight).text);
    if (probe->vram_total_bytes == UNKNOWN)
        page_line(page, "free GPU memory unknown");
    else
        page_line(page, "%s of %s free at the last poll", size_words(probe->vram_free_bytes).text,
                  size_words(probe->vram_total_bytes).text);
}
