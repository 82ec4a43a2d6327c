#include "report/model/capture.h"

#include "common/system.h"
#include "report/model/chunks.h"
#include "report/model/reader.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* Generous, since hosts' clocks differ and shared file systems show appends late. */
static const int64_t FRESH_HEARTBEAT_NS = 5LL * CAPTURE_HEARTBEAT_SECONDS * 1000000000;

static bool refuse(struct process *process, const char *cause)
{
    run_warn(process->run, "%s %s", process->path, cause);
    process->run->has_unreadable_capture = true;
    return false;
}

static bool pass_over_empty(struct process *process)
{
    run_warn(process->run, "%s is empty or cut short before its first update", process->path);
    process->run->has_missing_updates = true;
    return false;
}

bool capture_identify(struct process *process)
{
    __attribute__((cleanup(chunk_reader_close))) struct chunk_reader file;
    enum chunk_result result = chunk_reader_open(&file, process->path);
    if (result == CHUNK_READ)
        result = chunk_reader_next(&file);
    if (result == CHUNK_DAMAGED)
        return refuse(process, file.cause);
    if (result != CHUNK_READ)
        return pass_over_empty(process);
    process->whole_bytes = file.size;

    uint64_t type;
    union capture_record record;
    if (!capture_decode(&file.records, &type, &record) || type != RECORD_PROCESS)
        return refuse(process, "is corrupt: it does not begin with its process");
    struct reader reader = {.run = process->run, .process = process};
    reader_identify(&reader, &record.process);
    return !*reader.fault || refuse(process, reader.fault);
}

bool capture_is_of_this_system(const struct process *process)
{
    char boot_id[64];
    struct stat namespace;
    if (system_read_file("/proc/sys/kernel/random/boot_id", boot_id, sizeof boot_id) <= 0 ||
        stat("/proc/self/ns/pid", &namespace) != 0)
        return false;
    size_t length = strcspn(boot_id, "\n");
    return strncmp(boot_id, process->boot_id, length) == 0 && process->pid > 0 &&
           (int64_t) namespace.st_ino == process->pid_namespace;
}

/* For a capture with no end record. */
static bool is_running(const struct process *process)
{
    if (capture_is_of_this_system(process)) {
        struct process_status status;
        /* A main thread that has called pthread_exit shows as a zombie while the others run. */
        return system_process_status((int)process->pid, &status) == 0 &&
               (int64_t)status.start_ticks == process->start_ticks && status.state != 'X' &&
               (status.state != 'Z' || status.threads > 1);
    }
    int64_t updated_ns = process->start_realtime_ns + (process->last_ns - process->start_ns);
    return (int64_t)system_clock_ns(CLOCK_REALTIME) - updated_ns < FRESH_HEARTBEAT_NS;
}

/* One of a newer version is passed over. */
static void read_record(struct reader *reader, uint64_t type, const union capture_record *record)
{
    switch (type) {
#define X(number, NAME, name) \
    case number:              \
        return read_##name(reader, &record->name);
        CAPTURE_RECORDS(X)
#undef X
    }
}

static void read_state(struct reader *reader, struct chunk_reader *file)
{
    while (file->records.next < file->records.end && !*reader->fault) {
        uint64_t type;
        union capture_record record;
        if (!capture_decode(&file->records, &type, &record))
            reader_fault(reader, "is corrupt: a record before byte %" PRIu64 " is malformed",
                         file->offset);
        else
            read_record(reader, type, &record);
    }
}

static void note_how_it_ends(struct process *process, enum chunk_result result, const char *cause)
{
    struct run *run = process->run;
    if (result == CHUNK_DAMAGED) {
        run_warn(run, "%s %s; only the updates before it are shown", process->path, cause);
        run->has_unreadable_capture = true;
    } else if (result == CHUNK_TORN && process->ended != ENDED_RUNNING) {
        run_warn(run, "%s is truncated; its whole updates, up to byte %" PRIu64 ", are shown",
                 process->path, process->whole_bytes);
        run->has_missing_updates = true;
    }
    if (result != CHUNK_AT_END || process->has_failed)
        process->is_complete = false;
}

bool capture_load(struct process *process, bool with_events)
{
    __attribute__((cleanup(reader_deinit))) struct reader reader = {.run = process->run,
                                                                    .process = process};
    __attribute__((cleanup(chunk_reader_close))) struct chunk_reader file;
    process->last_ns = process->start_ns;
    enum chunk_result result = chunk_reader_open(&file, process->path);
    while (result == CHUNK_READ && !*reader.fault &&
           (result = chunk_reader_next(&file)) == CHUNK_READ)
        if (file.kind == CHUNK_STATE)
            read_state(&reader, &file);
    /* The chunks of a rewritten file make one update together. */
    if (!*reader.fault && !reader.has_progress && (result != CHUNK_AT_END || process->spaces.count))
        return result == CHUNK_DAMAGED ? refuse(process, file.cause) : pass_over_empty(process);
    if (!*reader.fault)
        finish_core_records(&reader);
    if (!*reader.fault)
        finish_gpu_records(&reader);
    if (!*reader.fault)
        finish_pool_records(&reader);
    if (!*reader.fault)
        finish_tensor_records(&reader);
    if (!*reader.fault)
        finish_scope_records(&reader);
    if (*reader.fault)
        return refuse(process, reader.fault);

    process->inode = file.inode;
    process->whole_bytes = file.offset;
    if (!reader.has_end)
        process->ended = is_running(process) ? ENDED_RUNNING : ENDED_KILLED;
    note_how_it_ends(process, result, file.cause);
    if (with_events && process->events_logged)
        array_for_each (numbered, &reader.frames)
            array_push(&process->frames, numbered->frame);
    return true;
}
