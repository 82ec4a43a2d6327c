/* The latest figures in Prometheus's text format, for a textfile collector. A figure that was not
 * measured has no sample. */
#include "report/formats/formats.h"

#include "report/base/unicode.h"
#include "report/view/phrases.h"
#include "report/view/resident.h"

#include <inttypes.h>

/* Each is left out where it is NULL or NO_DEVICE. */
struct series {
    const struct process *process;
    const char *kind;
    int device;
    const char *pool, *owner;
    bool is_of_job; /* on the process's host, and so without its pid and rank */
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

static void add_owners(struct exposition *exposition, struct series series,
                       const struct account *account, struct cell cell)
{
    for (int owner = 0; owner < OWNER_COUNT; owner++) {
        series.owner = owner_name(owner);
        cell.number = account->owners[owner];
        add_cell(exposition, series, cell);
    }
}

static void add_resident(struct exposition *exposition, const struct process *process)
{
    const struct resident *resident = &process->resident;
    struct series series = {process, .device = NO_DEVICE};
    if (!resident->peak.bytes)
        return;
    add_row(
        exposition, series,
        ROW(GAUGE("resident_bytes", resident->latest.bytes, "Bytes that a process has resident."),
            GAUGE("resident_peak_bytes", resident->peak.bytes,
                  "The most that a process had resident."),
            GAUGE("killed_for_memory", resident->kill == KILL_FOR_MEMORY,
                  "1 if the kernel killed the process for memory.")));
    add_owners(
        exposition, series, &resident->latest,
        GAUGE("resident_breakdown_bytes", 0, "Bytes that a process has resident, by owner."));
}

static void add_host(struct exposition *exposition, const struct host *host)
{
    struct series series = {*host->processes.items, .device = NO_DEVICE, .is_of_job = true};
    SCOPED_TENANCY struct tenancy peak = host_peak(host);
    struct account now = host_at(host, host_last_ns(host)).account;
    add_row(
        exposition, series,
        ROW(GAUGE("host_resident_bytes", now.bytes,
                  "Bytes that the job has resident on a host, each page counted once."),
            GAUGE("host_peak_bytes", peak.account.bytes,
                  "The most that the job had resident on a host."),
            GAUGE("host_charge_bytes", now.charge_bytes, "Bytes charged to the job's cgroup."),
            GAUGE("host_limit_bytes", host->limit_bytes, "The memory limit of the job's cgroup.")));
    add_owners(
        exposition, series, &now,
        GAUGE("host_breakdown_bytes", 0, "Bytes that the job has resident on a host, by owner."));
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
    add_resident(exposition, process);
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

/* `name` begins with the comma that it may need. */
static void write_label(FILE *out, struct run *run, const char *name, const char *value)
{
    if (!value)
        return;
    fprintf(out, "%s=\"", name);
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
    fprintf(out, "gpumemtrace_%s{", cell->key);
    if (!series.is_of_job)
        fprintf(out, "pid=\"%" PRId64 "\",", process->pid);
    if (!series.is_of_job && process->rank != UNKNOWN)
        fprintf(out, "rank=\"%" PRId64 "\",", process->rank);
    write_label(out, process->run, "host", process->host);
    write_label(out, process->run, ",kind", series.kind);
    if (series.device != NO_DEVICE)
        fprintf(out, ",device=\"%d\"", series.device);
    write_label(out, process->run, ",pool", series.pool);
    write_label(out, process->run, ",owner", series.owner);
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
    SCOPED_HOSTS struct hosts hosts = run_hosts(run);
    array_for_each (host, &hosts)
        add_host(&exposition, host);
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
