/* Chrome's trace JSON, for ui.perfetto.dev: a counter for each space, a slice for each scope, and
 * an instant for each peak and out-of-memory. */
#include "report/formats/formats.h"

#include "report/analysis/summary.h"
#include "report/base/message.h"
#include "report/formats/json_rows.h"
#include "report/view/phrases.h"

#include <inttypes.h>

/* Linux gives no pid or thread id as high as this. */
enum { PID_LIMIT = 1 << 22 };

struct trace {
    struct json json;
    const struct process *process;
    /* Added to its ids, where another host's process or an earlier image has the same pid. */
    int64_t id_shift;
};

static void write_microseconds(struct json *json, const char *key, int64_t nanoseconds)
{
    uint64_t time = nanoseconds > 0 ? nanoseconds : 0;
    json_verbatim(json, key, phrase_of("%" PRIu64 ".%03" PRIu64, time / 1000, time % 1000).text);
}

static void begin_event(struct trace *trace, const char *phase, const char *name, int64_t thread,
                        int64_t time_ns)
{
    struct json *json = &trace->json;
    int64_t pid = trace->process->pid;
    json_begin_object(json, NULL);
    json_string(json, "ph", phase);
    json_string(json, "name", name);
    json_int(json, "pid", pid + trace->id_shift);
    json_int(json, "tid", (thread > 0 ? thread : pid) + trace->id_shift);
    write_microseconds(json, "ts", time_ns);
}

/* `phase` is "C" for a counter's level, "i" for an instant, or "M" for a name. */
static void write_event(struct trace *trace, const char *phase, const char *name, int64_t time_ns,
                        struct row arguments)
{
    begin_event(trace, phase, name, UNKNOWN, time_ns);
    if (*phase == 'i')
        json_string(&trace->json, "s", "p");
    json_row(&trace->json, "args", arguments);
    json_end_object(&trace->json);
}

static void write_level(struct trace *trace, const struct space *space, int64_t time_ns,
                        int64_t bytes)
{
    const char *key = space->is_sampled ? "bytes (sampled)" : "bytes";
    write_event(trace, "C", space->name, time_ns, ROW(NUMBER(key, bytes)));
}

static void write_space(struct trace *trace, const struct space *space)
{
    array_for_each (point, &space->timeline) {
        if (point->high_ns != point->last_ns || point->high_bytes != point->last_bytes)
            write_level(trace, space, point->high_ns, point->high_bytes);
        write_level(trace, space, point->last_ns, point->last_bytes);
    }
    write_level(trace, space, space->process->last_ns, space->live.bytes);
    SCOPED char *name = string_printf("peak of %s", space->name);
    const struct mark *peak = &space->marks[MARK_PEAK];
    if (peak->is_taken)
        write_event(trace, "i", name, peak->time_ns, ROW(NUMBER("peak_bytes", peak->held.bytes)));
}

static void write_oom(struct trace *trace, const struct oom *oom)
{
    enum { SITE_COLUMNS = 200 };
    write_event(trace, "i", "out of memory", oom->time_ns,
                ROW(requested_cell(oom), ONLY_IF(oom->device != NO_DEVICE, DEVICE(oom->device)),
                    FLAG("recovered", oom->is_recovered),
                    TEXT("site", stack_summary(trace->process->run, oom->stack, SITE_COLUMNS))));
}

ORDER(by_thread_and_nesting, struct scope_span, RISING(thread) ?: RISING(start_ns) ?: FALLING(end_ns));

/* A thread's slices must nest. One that does not gets a track of its own, through `number`. */
static void write_span(struct trace *trace, const struct scope_span *span, bool nests,
                       size_t number)
{
    struct json *json = &trace->json;
    const char *label = process_scope(trace->process, span->scope)->label;
    for (int end = 0; end < (nests ? 1 : 2); end++) {
        const char *phase = nests ? "X" : end ? "e" : "b";
        begin_event(trace, phase, label, span->thread, end ? span->end_ns : span->start_ns);
        json_string(json, "cat", "scope");
        if (nests)
            write_microseconds(json, "dur", span->end_ns - span->start_ns);
        else
            json_row(json, "id2", ROW(UNSIGNED("local", number)));
        json_end_object(json);
    }
}

static void write_scopes(struct trace *trace)
{
    const struct process *process = trace->process;
    SCOPED ARRAY(struct scope_span) spans = {0}, open = {0};
    array_for_each (span, &process->scope_spans)
        if (process_selected_scope(process, span->scope))
            array_push(&spans, *span);
    array_sort(&spans, by_thread_and_nesting);
    array_for_each (span, &spans) {
        while (open.count && (array_last(&open).thread != span->thread ||
                              array_last(&open).end_ns <= span->start_ns))
            open.count--;
        bool nests = !open.count || span->end_ns <= array_last(&open).end_ns;
        if (nests)
            array_push(&open, *span);
        write_span(trace, span, nests, span - spans.items);
    }
}

static void write_process(struct trace *trace)
{
    const struct process *process = trace->process;
    write_event(trace, "M", "process_name", process->start_ns,
                ROW(TEXT("name", process_label(process))));
    array_for_each (space, &process->spaces)
        if (space->is_selected)
            write_space(trace, space);
    array_for_each (oom, &process->ooms)
        if (oom->is_selected)
            write_oom(trace, oom);
    write_scopes(trace);
}

void write_perfetto(FILE *out, struct run *run, const struct filters *filters)
{
    (void)filters;
    struct trace trace = {.json = {.out = out}};
    SCOPED struct table uses = {0};
    size_t written = 0;
    json_begin_object(&trace.json, NULL);
    json_begin_array(&trace.json, "traceEvents");
    run_for_each_process (process, run) {
        progress_show("writing processes", written++, run->processes.count);
        void **earlier = table_place_of(&uses, process->pid);
        trace.process = process;
        trace.id_shift = (int64_t)(uintptr_t)*earlier * PID_LIMIT;
        *earlier = (void *)((uintptr_t)*earlier + 1);
        write_process(&trace);
    }
    json_end_array(&trace.json);
    json_end_object(&trace.json);
    json_end_line(&trace.json);
}
