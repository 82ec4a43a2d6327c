/* The records of common/capture/scope_records.h. */
#include "report/model/reader.h"

#include <string.h>

static const char *nested_path(struct run *run, const struct scope *parent, const char *label)
{
    if (!parent)
        return label;
    bool is_long = strlen(parent->path) > MAX_SCOPE_PATH_BYTES;
    SCOPED char *path = string_printf("%s/%s", is_long ? "..." : parent->path, label);
    return intern(&run->strings, path);
}

void read_scope(struct reader *reader, const struct capture_scope *record)
{
    struct process *process = reader->process;
    size_t id = reader_range(reader, record->id, 1, process->scopes.count + 1, "scope");
    int64_t parent_id = reader_range(reader, record->parent, 0, id - 1, "parent scope");
    if (!reader_has_room(reader, id, MAX_ITEMS, "scopes"))
        return;
    if (id > process->scopes.count) {
        const struct scope *parent = process_scope(process, parent_id);
        const char *label = reader_text(reader, record->label);
        array_push(&process->scopes, {
                                         .label = label,
                                         .path = nested_path(reader->run, parent, label),
                                         .parent = parent_id,
                                         .depth = parent ? parent->depth + 1 : 0,
                                         .is_selected = true,
                                     });
    }
    reader->scope = &process->scopes.items[id - 1];
    reader->scope->count = record->count;
    reader->scope->total_ns = record->total_ns;
    reader->scope->open_since_ns = reader_time(reader, record->open_since_ns);
    reader->scope->open_thread = record->open_thread;
    reader->scope->usage.count = 0;
}

void read_scope_usage(struct reader *reader, const struct capture_scope_usage *record)
{
    struct scope *scope = reader->scope;
    if (!scope)
        reader_fault(reader, "is corrupt: a scope's usage follows no scope");
    else if (reader_has_room(reader, scope->usage.count, 2 * MAX_SPACES, "spaces in one scope"))
        array_push(&scope->usage, {reader_text(reader, record->space), record->peak_bytes,
                                   record->peak_increase_bytes, record->delta_bytes, true});
}

void read_scope_span(struct reader *reader, const struct capture_scope_span *record)
{
    struct process *process = reader->process;
    if (record->is_first > 0)
        process->scope_spans.count = 0;
    if (reader_has_room(reader, process->scope_spans.count, MAX_ITEMS, "scope spans"))
        array_push(&process->scope_spans,
                   {record->scope, record->thread,
                    reader_time(reader, reader_figure(reader, record->start_ns, "time")),
                    reader_time(reader, reader_figure(reader, record->end_ns, "time"))});
}

/* A scope that is still open gets a span up to the last update. */
void finish_scope_records(struct reader *reader)
{
    struct process *process = reader->process;
    array_for_each (scope, &process->scopes)
        if (scope->open_since_ns != UNKNOWN && scope->open_since_ns <= process->last_ns)
            array_push(&process->scope_spans,
                       {scope - process->scopes.items + 1, scope->open_thread, scope->open_since_ns,
                        process->last_ns});
}
