#include "report/commands/run/supervisor.h"

#include "common/system.h"
#include "report/base/message.h"
#include "report/model/chunks.h"

#include <errno.h>
#include <fcntl.h>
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

uint64_t unfinished_length(const char *path)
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
    }
    uint64_t length = reader.offset;
    chunk_reader_close(&reader);
    return is_running && result != CHUNK_DAMAGED ? length : 0;
}

void ending_record(const char *stem, int first_number, int wait_status)
{
    int number = ending_next_number(stem) - 1;
    SCOPED char *path = capture_path(stem, number);
    uint64_t length = number >= first_number ? unfinished_length(path) : 0;
    if (!length)
        return;

    struct capture_end end = {ENDED_KILLED, CAPTURE_UNKNOWN, WTERMSIG(wait_status), false, 0};
    if (WIFEXITED(wait_status))
        end = (struct capture_end){ENDED_EXIT, WEXITSTATUS(wait_status), CAPTURE_UNKNOWN, false, 0};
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
