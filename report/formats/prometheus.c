/* The latest figures in Prometheus's text format, for a textfile collector. A figure that was not
 * measured has no sample. */
#include "report/formats/formats.h"

#include "report/analysis/breakdown.h"
#include "report/base/unicode.h"
#include "report/formats/labels.h"
#include "report/formats/sites.h"

#include <inttypes.h>

struct metric {
    const char *name, *type, *help;
    size_t offset;
};

/* Counters are untyped unless their JSON name ends in _total, as Prometheus requires. */
static const struct metric space_metrics[] = {
    {"live_bytes", "gauge", "Bytes held now.", offsetof(struct space, live.bytes)},
    {"live_blocks", "gauge", "Blocks held now.", offsetof(struct space, live.blocks)},
    {"peak_bytes", "gauge", "The most bytes held at once.",
     offsetof(struct space, marks[MARK_PEAK].held.bytes)},
    {"total_bytes", "untyped", "Bytes allocated so far.", offsetof(struct space, total_bytes)},
    {"allocations", "untyped", "Blocks allocated so far.", offsetof(struct space, allocations)},
    {"frees", "untyped", "Blocks freed so far.", offsetof(struct space, frees)},
};

#define PROBE(name, type, help) {#name, type, help, offsetof(struct capture_probe, name)}
static const struct metric probe_metrics[] = {
    PROBE(allocations_total, "counter", "Device and managed allocations that succeeded."),
    PROBE(oom_total, "counter", "CUDA allocations that ran out of memory."),
    PROBE(max_generation_observed, "gauge", "The most times that a context was made again."),
    PROBE(kernels_in_flight, "gauge", "Kernels launched and not yet known to be complete."),
    PROBE(kernels_total, "counter", "Kernels launched."),
    PROBE(vram_free_bytes, "gauge", "Free memory on the devices in use."),
    PROBE(vram_total_bytes, "gauge", "All memory on the devices in use."),
};

struct exposition {
    FILE *out;
    ARRAY(const struct process *) processes;
    const struct metric *headed; /* the last metric that got its heading */
};

/* Each is left out where it is NULL or NO_DEVICE. */
struct series {
    const struct process *process;
    const char *kind;
    int device;
    const char *pool, *owner;
};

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

static void write_sample(struct exposition *exposition, const struct metric *metric,
                         struct series series, int64_t value)
{
    FILE *out = exposition->out;
    const struct process *process = series.process;
    if (value == UNKNOWN)
        return;
    if (exposition->headed != metric)
        fprintf(out, "# HELP gpumemtrace_%s %s\n# TYPE gpumemtrace_%s %s\n", metric->name,
                metric->help, metric->name, metric->type);
    exposition->headed = metric;
    fprintf(out, "gpumemtrace_%s{pid=\"%" PRId64 "\"", metric->name, process->pid);
    if (process->rank != UNKNOWN)
        fprintf(out, ",rank=\"%" PRId64 "\"", process->rank);
    write_label(out, process->run, "host", process->host);
    write_label(out, process->run, "kind", series.kind);
    if (series.device != NO_DEVICE)
        fprintf(out, ",device=\"%d\"", series.device);
    write_label(out, process->run, "pool", series.pool);
    write_label(out, process->run, "owner", series.owner);
    fprintf(out, "} %" PRId64 "\n", value);
}

static struct series of_process(const struct process *process)
{
    return (struct series){.process = process, .device = NO_DEVICE};
}

static struct series of_space(const struct space *space)
{
    return (struct series){space->process, space_kind_name(space->kind), space->device, space->pool,
                           NULL};
}

static int64_t figure(const void *owner, const struct metric *metric)
{
    return *(const int64_t *)((const char *)owner + metric->offset);
}

static void write_spaces(struct exposition *exposition)
{
    static const struct metric sampled = {"sampled", "gauge", "1 if the figures are estimates.", 0};
    for (const struct metric *metric = space_metrics;
         metric < space_metrics + COUNT_OF(space_metrics); metric++)
        array_for_each (process, &exposition->processes)
            array_for_each (space, &(*process)->spaces)
                if (space->is_selected)
                    write_sample(exposition, metric, of_space(space), figure(space, metric));
    array_for_each (process, &exposition->processes)
        array_for_each (space, &(*process)->spaces)
            if (space->is_selected)
                write_sample(exposition, &sampled, of_space(space), space->is_sampled);
}

static void write_processes(struct exposition *exposition)
{
    static const struct metric ended = {"ended", "gauge", "1 once the process has ended.", 0};
    for (const struct metric *metric = probe_metrics;
         metric < probe_metrics + COUNT_OF(probe_metrics); metric++)
        array_for_each (process, &exposition->processes)
            write_sample(exposition, metric, of_process(*process),
                         figure(&(*process)->probe, metric));
    array_for_each (process, &exposition->processes)
        write_sample(exposition, &ended, of_process(*process), (*process)->ended != ENDED_RUNNING);
}

static void write_breakdowns(struct exposition *exposition, const struct filters *filters)
{
    static const struct metric metric = {"breakdown_bytes", "gauge",
                                         "Bytes in use on a device, by owner.", 0};
    array_for_each (process, &exposition->processes) {
        array_for_each (device, &(*process)->devices) {
            if (!filters_admit_device(filters, device->ordinal))
                continue;
            SCOPED struct breakdown breakdown =
                device_breakdown(*process, device->ordinal, (struct moment){.kind = MOMENT_END});
            array_for_each (share, &breakdown.shares) {
                struct series series = {*process, .device = device->ordinal, .owner = share->owner};
                write_sample(exposition, &metric, series, share->bytes);
            }
        }
    }
}

static void **place_of_labels(struct table *table, const struct process *process)
{
    return table_place_of(
        table, hash_add(hash_add((uintptr_t)process->host, process->pid), process->rank));
}

void write_prometheus(FILE *out, struct run *run, const struct filters *filters)
{
    /* Collectors refuse a file that repeats a series, so a pid's latest image speaks for it. */
    struct exposition exposition = {.out = out};
    SCOPED struct table latest = {0};
    run_for_each_process (process, run)
        *place_of_labels(&latest, process) = process;
    run_for_each_process (process, run)
        if (*place_of_labels(&latest, process) == process)
            array_push(&exposition.processes, process);
    write_spaces(&exposition);
    write_processes(&exposition);
    write_breakdowns(&exposition, filters);
    warn_of_caveats(run);
    free((void *)exposition.processes.items);
}
