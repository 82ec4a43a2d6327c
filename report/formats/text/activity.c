/* Scopes, kernels, transfers and the probe state. */
#include "report/formats/text/sections.h"

#include "report/base/unicode.h"
#include "report/symbols/arguments.h"
#include "report/symbols/short_name.h"
#include "report/symbols/symbols.h"
#include "report/view/devices.h"
#include "report/view/scopes.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum { USUAL_SCOPES = 10, USUAL_KERNELS = 4, KERNEL_COLUMNS = 80, LEAST_NAME_COLUMNS = 40 };

static void print_scope_table(struct page *page, const struct scope_table *table)
{
    page_heading(page, STRONG, "Scopes, %s%s", table->space, sampled_remark(table->is_sampled));
    page_print(page, PLAIN, 0, "%11s %14s %12s %10s  path", "peak", "peak increase", "net change",
               "times");
    for (const struct scope_row *row = table->rows; row < table->rows + table->count; row++)
        page_print(page, PLAIN, 54, "%11s %14s %12s %10s  %s",
                   size_words(row->usage.peak_bytes).text,
                   change_words(row->usage.peak_increase_bytes).text,
                   change_words(row->usage.delta_bytes).text, count_words(row->scope->count).text,
                   phrase_fit(row->scope->path, 90, false).text);
    if (table->others)
        page_line(page, "and %s with smaller increases",
                  counted_words((int64_t)table->others, "scope").text);
}

void print_scopes(struct page *page, const struct process *process)
{
    SCOPED struct scope_tables tables = process_scope_tables(process, page->filters, USUAL_SCOPES);
    array_for_each (table, &tables)
        print_scope_table(page, table);
}

static struct phrase shape_phrase(const int64_t shape[3])
{
    int axes = shape[2] > 1 ? 3 : shape[1] > 1 ? 2 : 1;
    struct phrase phrase = {""};
    for (int axis = 0; axis < axes; axis++)
        phrase_add(&phrase, "%s%" PRId64, axis ? "x" : "", shape[axis]);
    return shape[0] > 0 ? phrase : phrase_of("unknown");
}

static void print_kernel(struct page *page, const struct kernel *kernel, const char *name,
                         const char *arguments)
{
    struct phrase shape = phrase_of("grid %s, block %s", shape_phrase(kernel->grid).text,
                                    shape_phrase(kernel->block).text);
    if (kernel->shared_bytes > 0)
        phrase_add(&shape, ", %s shared", size_words(kernel->shared_bytes).text);
    if (kernel->timed_launches)
        phrase_add(&shape, ", %s each", time_words(kernel->total_ns / kernel->timed_launches).text);
    /* The arguments are what tells the row apart, so the name gives way, its scopes first. */
    size_t room =
        KERNEL_COLUMNS - MIN(printable_width(arguments), KERNEL_COLUMNS - LEAST_NAME_COLUMNS);
    while (printable_width(name) > room && strstr(name, "::"))
        name = strstr(name, "::") + 2;
    page_print(page, PLAIN, 15, "%11s  %s%s: %s", count_words(kernel->launches).text,
               phrase_fit(name, room, false).text,
               phrase_fit(arguments, PHRASE_COLUMNS, false).text, shape.text);
}

static void print_kernel_rows(struct page *page, const struct kernel *kernels, size_t count)
{
    SCOPED ARRAY(const char *) names = {0}, whole_names = {0}, namesakes = { 0 };
    for (size_t i = 0; i < count; i++) {
        const char *name = demangle(page->run, kernels[i].name);
        array_push(&names, name ? short_name(page->run, name) : "unnamed kernel");
        array_push(&whole_names, name ? name_with_arguments(page->run, name) : "");
    }
    for (size_t i = 0; i < count; i++) {
        namesakes.count = 0;
        for (size_t other = 0; other < count; other++)
            if (names.items[other] == names.items[i])
                array_push(&namesakes, whole_names.items[other]);
        print_kernel(
            page, &kernels[i], names.items[i],
            telling_arguments(page->run, whole_names.items[i], namesakes.items, namesakes.count));
    }
}

static void print_transfers(struct page *page, const struct process *process)
{
    size_t count = 0;
    for (int direction = 0; direction < TRANSFER_DIRECTION_COUNT; direction++) {
        const struct capture_transfer *transfer = &process->transfers[direction];
        if (transfer->copies <= 0)
            continue;
        if (!count++)
            page_heading(page, STRONG, "Transfers");
        page_print(page, PLAIN, 0, "%11s  %s, in %s", size_words(transfer->bytes).text,
                   name_words(transfer_direction_name(direction)).text,
                   counted_words(transfer->copies, "copy").text);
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
    size_t rows = filters_rows(page->filters, USUAL_KERNELS);
    print_kernel_rows(page, process->kernels.items, MIN(process->kernels.count, rows));
    page_more(page, process->kernels.count, rows, "more kernel");
    print_transfers(page, process);
}

void print_probe(struct page *page, const struct process *process)
{
    const struct capture_probe *probe = &process->probe;
    if (!process_used_cuda(process)) {
        page_heading(page, PLAIN, "No use of CUDA was seen.");
        return;
    }
    page_heading(page, STRONG, "Probe%s", stale_remark(process_may_be_stale(process)));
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
