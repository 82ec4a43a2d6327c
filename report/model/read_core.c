/* The records of common/capture/records.h. */
#include "report/model/reader.h"

#include <string.h>
#include <sys/param.h>

/* The next of a row of strings that each end with a NUL; NULL after the last. */
static const char *next_string(struct reader *reader, struct capture_text *rest)
{
    if (!rest->length)
        return NULL;
    const char *string = intern_bytes(&reader->run->strings, rest->bytes, rest->length);
    size_t used = MIN(strlen(string) + 1, rest->length);
    *rest = (struct capture_text){rest->bytes + used, rest->length - used};
    return string;
}

void reader_identify(struct reader *reader, const struct capture_process *record)
{
    struct process *process = reader->process;
    process->run_id = reader_text(reader, record->run_id);
    process->host = reader_text(reader, record->host);
    process->boot_id = reader_text(reader, record->boot_id);
    process->pid = reader_range(reader, record->pid, 0, INT32_MAX, "pid");
    process->parent_pid = record->parent_pid;
    process->pid_namespace = record->pid_namespace;
    process->start_ticks = record->start_ticks;
    process->rank = record->rank;
    process->is_root = record->is_root > 0;
    process->is_fork = record->is_fork > 0;
    process->start_monotonic_ns =
        reader_range(reader, record->start_monotonic_ns, 0, MAX_FIGURE / 4, "start");
    process->start_realtime_ns = reader_figure(reader, record->start_realtime_ns, "start");
    process->host_mode = record->host_mode;
    process->events_mode = record->events_mode;
    process->sample_bytes = record->sample_bytes;
    process->probe.vram_free_bytes = process->probe.vram_total_bytes = UNKNOWN;
    process->exit_status = process->signal = process->sender_pid = UNKNOWN;
    struct resident *resident = &process->resident;
    resident->limit_bytes = resident->machine_bytes = UNKNOWN;
    resident->kills = resident->kills_at_death = UNKNOWN;

    struct capture_text command = record->command, settings = record->settings;
    if (!reader_has_room(reader, command.length + settings.length, MAX_COMMAND_BYTES,
                         "bytes of command line"))
        return;
    for (const char *word; (word = next_string(reader, &command));)
        array_push(&process->command, word);
    for (const char *setting; (setting = next_string(reader, &settings));)
        array_push(&process->settings, setting);
}

static int64_t known_time(struct reader *reader, int64_t time_ns)
{
    return reader_time(reader, reader_figure(reader, time_ns, "time"));
}

static struct holding read_holding(struct reader *reader, int64_t bytes, int64_t blocks)
{
    return (struct holding){reader_figure(reader, bytes, "size"),
                            reader_range(reader, blocks, -MAX_FIGURE, MAX_FIGURE, "block count")};
}

/* It was read first, by reader_identify. */
void read_process(struct reader *reader, const struct capture_process *record)
{
    (void)reader, (void)record;
}

/* The log stays in the file: see events.h. */
void read_event(struct reader *reader, const struct capture_event *record)
{
    (void)reader, (void)record;
}

void read_event_range(struct reader *reader, const struct capture_event_range *record)
{
    (void)reader, (void)record;
}

void read_progress(struct reader *reader, const struct capture_progress *record)
{
    reader->process->last_ns = known_time(reader, record->time_ns);
    reader->process->events_logged = MAX(record->events_logged, 0);
    reader->process->has_failed = record->failed > 0;
    reader->has_progress = true;
    reader->process->log = MAX(record->log, 0);
    reader->process->stale = MAX(record->stale, 0) & ((1 << DETAIL_COUNT) - 1);
}

void read_end(struct reader *reader, const struct capture_end *record)
{
    struct process *process = reader->process;
    process->ended = reader_range(reader, record->ended, ENDED_RUNNING, ENDED_KILLED, "ending");
    process->exit_status = record->exit_status;
    process->signal = record->signal;
    process->sender_pid = record->sender_pid > 0 ? record->sender_pid : UNKNOWN;
    process->resident.kills_at_death = record->kills > 0 ? record->kills - 1 : UNKNOWN;
    reader->has_end = process->ended != ENDED_RUNNING;
    process->is_complete = reader->has_end && record->is_complete > 0;
}

void read_note(struct reader *reader, const struct capture_note *record)
{
    struct process *process = reader->process;
    const char *note = reader_optional_text(reader, record->text);
    if (record->unmeasured_kinds > 0)
        process->unmeasured_kinds |= record->unmeasured_kinds;
    array_for_each (earlier, &process->notes)
        if (*earlier == note)
            return;
    if (note && reader_has_room(reader, process->notes.count, MAX_NOTES, "notes"))
        array_push(&process->notes, note);
}

void read_module(struct reader *reader, const struct capture_module *record)
{
    if (!reader_has_room(reader, reader->modules.count, MAX_ITEMS, "modules"))
        return;
    const char *build_id =
        build_id_text(reader->run, record->build_id.bytes, record->build_id.length);
    array_push(&reader->modules, intern_module(reader->run, reader_text(reader, record->path),
                                               build_id, record->is_program > 0));
}

void read_location(struct reader *reader, const struct capture_location *record)
{
    if (!reader_has_room(reader, reader->locations.count, MAX_FRAMES, "locations"))
        return;
    struct numbered_location numbered = {0};
    int64_t kind = reader_range(reader, record->kind, 0, LOCATION_OVERFLOW, "location kind");
    if (kind == LOCATION_NATIVE) {
        int64_t number = reader_range(reader, record->module, 0, reader->modules.count, "module");
        struct module *module = number ? reader->modules.items[number - 1] : NULL;
        numbered.location = intern_native_location(reader->run, module, record->address);
    } else if (kind == LOCATION_PYTHON) {
        int line = record->line > 0 && record->line <= INT32_MAX ? record->line : 0;
        numbered.location =
            intern_python_location(reader->run, reader_optional_text(reader, record->function),
                                   reader_optional_text(reader, record->file), line);
    } else if (kind == LOCATION_OVERFLOW) {
        numbered = (struct numbered_location){intern_marker_location(reader->run, STACK_OVERFLOW),
                                              STACK_OVERFLOW};
    } else {
        numbered.end = kind == LOCATION_CUT     ? STACK_CUT
                       : kind == LOCATION_DEPTH ? STACK_AT_DEPTH
                                                : STACK_SHORT;
    }
    array_push(&reader->locations, numbered);
}

void read_frame(struct reader *reader, const struct capture_frame *record)
{
    int64_t caller = reader_range(reader, record->caller, 0, reader->frames.count, "caller");
    int64_t number = reader_range(reader, record->location, 1, reader->locations.count, "location");
    struct numbered_frame frame =
        caller ? reader->frames.items[caller - 1] : (struct numbered_frame){0};
    if (!reader_has_room(reader, reader->frames.count, MAX_FRAMES, "frames") ||
        !reader_has_room(reader, frame.frame ? frame.frame->depth : 0, MAX_STACK_FRAMES,
                         "frames in one stack"))
        return;
    struct numbered_location location = reader->locations.items[number - 1];
    frame.end = location.end ?: frame.end;
    if (location.location)
        frame.frame = intern_frame(reader->run, frame.frame, location.location, frame.end);
    array_push(&reader->frames, frame);
}

void read_space(struct reader *reader, const struct capture_space *record)
{
    struct process *process = reader->process;
    size_t id = reader_range(reader, record->id, 0, process->spaces.count, "space");
    if (!reader_has_room(reader, id, MAX_SPACES, "spaces"))
        return;
    if (id == process->spaces.count) {
        array_push(&process->spaces, {.process = process, .is_selected = true});
        array_push(&reader->epochs, {0});
        reader->snapshot_space = NULL;
    }
    struct space *space = &process->spaces.items[id];
    space->kind = reader_range(reader, record->kind, 0, KIND_COUNT - 1, "kind");
    space->device = reader_device(reader, record->device);
    space->pool = space->kind == KIND_POOL ? reader_text(reader, record->pool) : NULL;
    space->is_sampled = record->sampled > 0;
    space->live = read_holding(reader, record->live_bytes, record->live_blocks);
    space->total_bytes = record->total_bytes;
    space->allocations = record->allocations;
    space->frees = record->frees;
}

/* NULL after a fault. */
static struct space *find_space(struct reader *reader, int64_t id)
{
    id = reader_range(reader, id, 0, (int64_t)reader->process->spaces.count - 1, "space");
    return *reader->fault ? NULL : &reader->process->spaces.items[id];
}

void read_mark(struct reader *reader, const struct capture_mark *record)
{
    struct space *space = find_space(reader, record->space);
    if (!space || reader_figure(reader, record->mark, "mark") >= MARK_COUNT || *reader->fault)
        return;
    reader->epochs.items[record->space].marks[record->mark] = record->epoch;
    space->marks[record->mark] = (struct mark){
        .is_taken = record->epoch > 0,
        .time_ns = known_time(reader, record->time_ns),
        .held = read_holding(reader, record->bytes, record->blocks),
        .scope = record->scope,
    };
}

void read_site(struct reader *reader, const struct capture_site *record)
{
    struct space *space = find_space(reader, record->space);
    size_t id = space ? reader_range(reader, record->id, 0, space->sites.count, "site") : 0;
    if (!space || !reader_has_room(reader, id, MAX_SITES, "sites in one space"))
        return;
    struct epochs *epochs = &reader->epochs.items[record->space];
    if (id == space->sites.count) {
        array_push(&space->sites, {0});
        array_push(&epochs->sites, {0});
    }
    reader->site = &epochs->sites.items[id];
    *reader->site = (struct site_epoch){.epoch = record->epoch};
    space->sites.items[id] = (struct site){
        .stack = reader_stack(reader, record->stack),
        .tag = record->tag >= 0 && record->tag < TAG_COUNT ? record->tag : TAG_NONE,
        .allocations = reader_figure(reader, record->allocations, "allocation count"),
        .total_bytes = reader_range(reader, record->total_bytes, -INT64_MAX, INT64_MAX, "total"),
        .live = read_holding(reader, record->live_bytes, record->live_blocks),
    };
}

void read_site_mark(struct reader *reader, const struct capture_site_mark *record)
{
    int64_t mark = reader_figure(reader, record->mark, "mark");
    if (!reader->site)
        reader_fault(reader, "is corrupt: a site's mark follows no site");
    else if (mark < MARK_COUNT)
        reader->site->at[mark] = read_holding(reader, record->bytes, record->blocks);
}

void reader_add_point(struct reader *reader, struct points *timeline,
                      const struct capture_point *record)
{
    struct point point = {
        .first_ns = known_time(reader, record->first_ns),
        .high_ns = known_time(reader, record->high_ns),
        .last_ns = known_time(reader, record->last_ns),
        .high_bytes = reader_figure(reader, record->high_bytes, "size"),
        .low_bytes = reader_figure(reader, record->low_bytes, "size"),
        .last_bytes = reader_figure(reader, record->last_bytes, "size"),
    };
    if (!reader_has_room(reader, timeline->count, MAX_ITEMS, "points"))
        return;
    while (timeline->count && array_last(timeline).first_ns >= point.first_ns)
        timeline->count--;
    array_push(timeline, point);
}

void read_point(struct reader *reader, const struct capture_point *record)
{
    struct space *space = find_space(reader, record->space);
    if (space)
        reader_add_point(reader, &space->timeline, record);
}

void read_snapshot(struct reader *reader, const struct capture_snapshot *record)
{
    struct space *space = reader->snapshot_space = find_space(reader, record->space);
    if (!space || !reader_has_room(reader, space->snapshots.count, MAX_ITEMS, "snapshots"))
        return;
    int64_t time_ns = known_time(reader, record->time_ns);
    while (space->snapshots.count && array_last(&space->snapshots).time_ns >= time_ns)
        space->snapshot_sites.count = space->snapshots.items[--space->snapshots.count].first;
    array_push(&space->snapshots,
               {
                   .time_ns = time_ns,
                   .until_ns = MAX(time_ns, reader_time(reader, record->until_ns)),
                   .live_bytes = reader_figure(reader, record->live_bytes, "size"),
                   .omitted_bytes = reader_figure(reader, record->omitted_bytes, "size"),
                   .first = space->snapshot_sites.count,
               });
}

void read_snapshot_site(struct reader *reader, const struct capture_snapshot_site *record)
{
    struct space *space = reader->snapshot_space;
    if (!space) {
        reader_fault(reader, "is corrupt: a snapshot's site follows no snapshot");
        return;
    }
    if (!reader_has_room(reader, space->snapshot_sites.count, MAX_SITES, "sites in snapshots"))
        return;
    struct holding held = read_holding(reader, record->bytes, record->blocks);
    int64_t site = reader_range(reader, record->site, 0, (int64_t)space->sites.count - 1, "site");
    array_push(&space->snapshot_sites, {held.bytes, held.blocks, site});
    array_last(&space->snapshots).count++;
}

static const char *space_name(struct run *run, const struct space *space)
{
    const char *kind = space_kind_name(space->kind);
    SCOPED char *name = space->pool ? string_printf("%s:%s", kind, space->pool)
                        : space->kind == KIND_DEVICE && space->device != NO_DEVICE
                            ? string_printf("%s:%d", kind, space->device)
                            : string_printf("%s", kind);
    return intern(&run->strings, name);
}

/* Checks that the sites add up, so that no format can show a figure that contradicts another. */
static void settle_sites(struct reader *reader, struct space *space, const struct epochs *epochs)
{
    __int128 live_bytes = 0;
    array_for_each (site, &space->sites)
        live_bytes += site->live.bytes;
    bool adds_up = live_bytes == space->live.bytes;
    for (int id = 0; id < MARK_COUNT; id++) {
        struct mark *mark = &space->marks[id];
        if (mark->is_taken && id != MARK_PEAK)
            mark->sites = allocate(space->sites.count, sizeof *mark->sites);
        __int128 bytes = 0;
        for (size_t i = 0; mark->is_taken && i < space->sites.count; i++) {
            struct site *site = &space->sites.items[i];
            struct holding *held = mark->sites ? &mark->sites[i] : &site->at_peak;
            *held = site_at_mark(space, epochs, i, id);
            bytes += held->bytes;
        }
        adds_up &= bytes == mark->held.bytes;
    }
    if (!adds_up)
        reader_fault(reader, "is corrupt: the sites of %s do not add up to its level", space->name);
}

void finish_core_records(struct reader *reader)
{
    for (size_t id = 0; id < reader->process->spaces.count; id++) {
        struct space *space = &reader->process->spaces.items[id];
        space->name = space_name(reader->run, space);
        if (reader->process->stale & 1 << DETAIL_SITES)
            add_remainder_site(reader, space, &reader->epochs.items[id]);
        settle_sites(reader, space, &reader->epochs.items[id]);
        array_trim(&space->sites);
        array_trim(&space->snapshot_sites);
    }
    note_stale_details(reader);
}
