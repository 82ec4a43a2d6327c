/* The latest figures in Prometheus's text format, for a textfile collector. A figure that was not
 * measured has no sample. */
#include "report/formats/formats.h"

#include "report/base/unicode.h"
#include "report/view/phrases.h"
#include "report/view/rows.h"

#include <inttypes.h>

/* Each is left out where it is NULL or NO_DEVICE. */
struct series {
    const struct process *process;
    const char *kind;
    int device;
    const char *pool, *owner;
};

struct sample {
    size_t metric, place; /* both in the order of first use */
    struct series series;
    struct cell cell;
};

struct exposition {
    ARRAY(struct sample) samples;
    ARRAY(const char *) metrics;
    struct table numbers;
};

/* The samples of one metric must stand together. */
ORDER(by_metric, struct sample, RISING(metric) ?: RISING(place));

static void add_cell(struct exposition *exposition, struct series series, struct cell cell)
{
    const char *name = intern(&series.process->run->strings, cell.key);
    const char **metric =
        array_keyed(&exposition->metrics, &exposition->numbers, (uintptr_t)name, name);
    if (cell.number != UNKNOWN)
        array_push(&exposition->samples,
                   {metric - exposition->metrics.items, exposition->samples.count, series, cell});
}

static void add_row(struct exposition *exposition, struct series series, struct row row)
{
    for (size_t i = 0; i < MAX_CELLS; i++)
        if (row.cells[i].help)
            add_cell(exposition, series, row.cells[i]);
}

static void add_spaces(struct exposition *exposition, const struct process *process)
{
    array_for_each (space, &process->spaces) {
        if (!space->is_selected)
            continue;
        struct series series = {process, space_kind_name(space->kind), space->device,
                                .pool = space->pool};
        add_row(exposition, series, space_row(space));
        add_cell(exposition, series,
                 GAUGE("sampled", space->is_sampled, "1 if the figures are estimates."));
    }
}

static void add_process(struct exposition *exposition, const struct process *process)
{
    struct series series = {process, .device = NO_DEVICE};
    add_row(exposition, series, process_row(process));
    add_row(exposition, series, probe_row(&process->probe));
    add_cell(exposition, series,
             GAUGE("ended", process->ended != ENDED_RUNNING, "1 once the process has ended."));
    add_cell(exposition, series,
             GAUGE("may_be_stale", process_may_be_stale(process),
                   "1 if the figures stop before the process did, as when it was killed."));
    array_for_each (device, &process->devices) {
        if (!device->is_selected)
            continue;
        series = (struct series){process, .device = device->ordinal};
        add_row(exposition, series, device_row(device));
        add_row(exposition, series, device_use_row(device));
        SCOPED struct breakdown breakdown = device_breakdown(process, device->ordinal, AT_END);
        add_row(exposition, series, breakdown_row(&breakdown));
        array_for_each (share, &breakdown.shares) {
            series.owner = share->owner;
            add_cell(exposition, series,
                     GAUGE("breakdown_bytes", share->bytes, "Bytes in use on a device, by owner."));
        }
    }
}

static const char *escape(char character)
{
    return character == '"' ? "\\\"" : character == '\\' ? "\\\\" : NULL;
}

static void write_label(FILE *out, struct run *run, const char *name, const char *value)
{
    if (!value)
        return;
    fprintf(out, ",%s=\"", name);
    write_escaped(out, printable(run, value), escape);
    fputc('"', out);
}

/* A counter is untyped unless its name ends in _total, as Prometheus requires. */
static void write_heading(FILE *out, const struct cell *cell)
{
    const char *type = !cell->only_rises                ? "gauge"
                       : ends_with(cell->key, "_total") ? "counter"
                                                        : "untyped";
    fprintf(out, "# HELP gpumemtrace_%s %s\n# TYPE gpumemtrace_%s %s\n", cell->key, cell->help,
            cell->key, type);
}

static void write_sample(FILE *out, struct series series, const struct cell *cell)
{
    const struct process *process = series.process;
    fprintf(out, "gpumemtrace_%s{pid=\"%" PRId64 "\"", cell->key, process->pid);
    if (process->rank != UNKNOWN)
        fprintf(out, ",rank=\"%" PRId64 "\"", process->rank);
    write_label(out, process->run, "host", process->host);
    write_label(out, process->run, "kind", series.kind);
    if (series.device != NO_DEVICE)
        fprintf(out, ",device=\"%d\"", series.device);
    write_label(out, process->run, "pool", series.pool);
    write_label(out, process->run, "owner", series.owner);
    fprintf(out, "} %" PRId64 "\n", cell->number);
}

static void **place_of_labels(struct table *table, const struct process *process)
{
    return table_place_of(
        table, hash_add(hash_add((uintptr_t)process->host, process->pid), process->rank));
}

void write_prometheus(FILE *out, struct run *run, const struct filters *filters)
{
    (void)filters;
    /* Collectors refuse a file that repeats a series, so a pid's latest image speaks for it. */
    SCOPED struct table latest = {0};
    run_for_each_process (process, run)
        *place_of_labels(&latest, process) = process;
    struct exposition exposition = {0};
    run_for_each_process (process, run)
        if (*place_of_labels(&latest, process) == process)
            add_spaces(&exposition, process);
    run_for_each_process (process, run)
        if (*place_of_labels(&latest, process) == process)
            add_process(&exposition, process);
    array_sort(&exposition.samples, by_metric);
    array_for_each (sample, &exposition.samples) {
        if (sample == exposition.samples.items || sample->metric != sample[-1].metric)
            write_heading(out, &sample->cell);
        write_sample(out, sample->series, &sample->cell);
    }
    free(exposition.samples.items);
    free((void *)exposition.metrics.items);
    free(exposition.numbers.slots);
}
