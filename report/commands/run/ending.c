#include "report/commands/run/supervisor.h"

#include "common/cgroup.h"
#include "common/system.h"
#include "report/base/message.h"
#include "report/model/chunks.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char *capture_path(const char *stem, int number)
{
    return string_printf("%s.%d" CAPTURE_SUFFIX, stem, number);
}

int ending_next_number(const char *stem)
{
    for (int number = 0;; number++) {
        SCOPED char *path = capture_path(stem, number);
        if (faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) != 0)
            return number;
    }
}

/* `kills_path` gets the file that counts its kills for memory, if it names one. */
static uint64_t read_unfinished(const char *path, char kills_path[CGROUP_PATH_BYTES])
{
    struct chunk_reader reader;
    bool is_running = false;
    enum chunk_result result = chunk_reader_open(&reader, path);
    while (result == CHUNK_READ && (result = chunk_reader_next(&reader)) == CHUNK_READ) {
        union capture_record record;
        uint64_t type;
        while (reader.kind == CHUNK_STATE && capture_decode(&reader.records, &type, &record))
            if (type == RECORD_END)
                is_running = record.end.ended == ENDED_RUNNING;
            else if (type == RECORD_HOST_LIMIT)
                snprintf(kills_path, CGROUP_PATH_BYTES, "%.*s",
                         (int)record.host_limit.kills_path.length,
                         record.host_limit.kills_path.bytes);
    }
    uint64_t length = reader.offset;
    chunk_reader_close(&reader);
    return is_running && result != CHUNK_DAMAGED ? length : 0;
}

uint64_t unfinished_length(const char *path)
{
    char kills_path[CGROUP_PATH_BYTES];
    return read_unfinished(path, kills_path);
}

void ending_record(const char *stem, int first_number, int wait_status)
{
    int number = ending_next_number(stem) - 1;
    SCOPED char *path = capture_path(stem, number);
    char kills_path[CGROUP_PATH_BYTES] = "";
    uint64_t length = number >= first_number ? read_unfinished(path, kills_path) : 0;
    if (!length)
        return;

    struct capture_end end = {ENDED_KILLED, CAPTURE_UNKNOWN, WTERMSIG(wait_status),
                              .is_complete = false};
    if (WIFEXITED(wait_status))
        end = (struct capture_end){ENDED_EXIT, WEXITSTATUS(wait_status), CAPTURE_UNKNOWN,
                                   .is_complete = false};
    else if (end.signal == SIGKILL)
        end.kills = cgroup_kills(kills_path) + 1;
    uint8_t chunk[128], *payload = chunk + sizeof(struct chunk_header);
    uint8_t *stop = capture_encode(RECORD_END, &end, payload);
    chunk_seal(chunk, CHUNK_STATE, stop - payload);

    /* A torn tail would hide whatever follows it. */
    int descriptor = open(path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
    int error = descriptor < 0 || ftruncate(descriptor, length) != 0
                    ? errno
                    : -system_write_all(descriptor, chunk, stop - chunk);
    if (error)
        complain("cannot record how the program ended in %s: %s", path, strerror(error));
    if (descriptor >= 0)
        close(descriptor);
}
