#include "report/commands/run/supervisor.h"

#include "common/run.h"
#include "common/run_directory.h"
#include "common/system.h"
#include "report/base/message.h"
#include "report/base/words.h"
#include "report/model/chunks.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

/* Ranks leave a job's last collective together, but one that hangs must not hold up the rest. */
enum { RANKS_WAIT_NS = 2000000000, POLL_MICROSECONDS = 50000 };

static bool is_another_rank(const char *path, const char *run_id)
{
    struct chunk_reader reader;
    union capture_record record;
    uint64_t type = 0;
    if (chunk_reader_open(&reader, path) == CHUNK_READ &&
        chunk_reader_next(&reader) == CHUNK_READ &&
        !capture_decode(&reader.records, &type, &record))
        type = 0;
    const struct capture_process *process = &record.process;
    bool is_one = type == RECORD_PROCESS && process->is_root && process->rank > 0 &&
                  process->run_id.length == strlen(run_id) &&
                  memcmp(process->run_id.bytes, run_id, strlen(run_id)) == 0;
    chunk_reader_close(&reader);
    return is_one;
}

static void wait_for_ranks(const char *directory, const char *run_id)
{
    uint64_t deadline_ns = system_clock_ns(CLOCK_MONOTONIC) + RANKS_WAIT_NS;
    DIR *folder = opendir(directory);
    if (!folder)
        return;
    for (const struct dirent *entry;
         system_clock_ns(CLOCK_MONOTONIC) < deadline_ns && (entry = readdir(folder));) {
        SCOPED char *path = string_printf("%s/%s", directory, entry->d_name);
        if (ends_with(path, CAPTURE_SUFFIX) && is_another_rank(path, run_id))
            while (unfinished_length(path) && system_clock_ns(CLOCK_MONOTONIC) < deadline_ns)
                usleep(POLL_MICROSECONDS);
    }
    closedir(folder);
}

static void name_refuges(const char *directory, const char *run_id)
{
    TEXT_BUFFER(prefix, PATH_MAX);
    run_refuge_prefix(environ, run_id, &prefix);
    char *name = strrchr(prefix.bytes, '/');
    *name++ = 0;
    DIR *folder = opendir(prefix.bytes);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strncmp(entry->d_name, name, strlen(name)) != 0)
            continue;
        SCOPED char *path = string_printf("%s/%s", prefix.bytes, entry->d_name);
        if (strcmp(path, directory) != 0)
            complain(
                "processes that could not write to %s are left out; see: gpumemtrace report %s",
                directory, path);
    }
    closedir(folder);
}

void gather_run(const char *directory, const char *run_id)
{
    if (run_rank(environ) == 0)
        wait_for_ranks(directory, run_id);
    name_refuges(directory, run_id);
}
