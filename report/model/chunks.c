#include "report/model/chunks.h"

#include "common/capture/limits.h"
#include "report/base/words.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

__attribute__((format(printf, 2, 3))) static enum chunk_result damaged(struct chunk_reader *reader,
                                                                       const char *format, ...)
{
    PRINT_ARGUMENTS(reader->cause, sizeof reader->cause, format);
    return CHUNK_DAMAGED;
}

static enum chunk_result read_at(struct chunk_reader *reader, uint64_t offset, void *into,
                                 size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t got = pread(reader->descriptor, (char *)into + done, length - done, offset + done);
        if (got == 0)
            return CHUNK_TORN;
        if (got < 0 && errno != EINTR)
            return damaged(reader, "cannot be read: %s", strerror(errno));
        done += MAX(got, 0);
    }
    return CHUNK_READ;
}

enum chunk_result chunk_reader_open(struct chunk_reader *reader, const char *path)
{
    *reader = (struct chunk_reader){
        .descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK),
    };
    struct stat status;
    if (reader->descriptor < 0 && errno == ELOOP)
        return damaged(reader, "is a symbolic link, which is not followed");
    if (reader->descriptor < 0 || fstat(reader->descriptor, &status) != 0)
        return damaged(reader, "cannot be opened: %s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return damaged(reader, "is not a regular file");
    reader->inode = status.st_ino;
    reader->size = status.st_size;

    struct capture_header header = {0};
    size_t present = MIN(reader->size, sizeof header);
    enum chunk_result result = read_at(reader, 0, &header, present);
    if (result != CHUNK_READ)
        return result;
    if (memcmp(header.magic, CAPTURE_MAGIC, MIN(present, sizeof header.magic)) != 0)
        return damaged(reader, "is not a capture: it lacks the magic number");
    if (present < sizeof header)
        return CHUNK_TORN;
    if (header.version > CAPTURE_VERSION)
        return damaged(reader,
                       "has format version %" PRIu32 ", newer than the %d that this "
                       "gpumemtrace reads; upgrade it",
                       header.version, CAPTURE_VERSION);
    if (header.version == 0)
        return damaged(reader, "is corrupt: its format version is 0");
    reader->offset = sizeof header;
    return CHUNK_READ;
}

void chunk_reader_close(struct chunk_reader *reader)
{
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    free(reader->buffer.items);
}

enum chunk_result chunk_reader_next(struct chunk_reader *reader)
{
    /* A running process appends. The size at opening bounds both the work and the memory. */
    struct chunk_header header;
    if (reader->offset >= reader->size)
        return CHUNK_AT_END;
    if (reader->size - reader->offset < sizeof header)
        return CHUNK_TORN;
    enum chunk_result result = read_at(reader, reader->offset, &header, sizeof header);
    if (result != CHUNK_READ)
        return result;
    if (!chunk_header_is_sound(&header))
        return damaged(reader, "is corrupt: bad header checksum at byte %" PRIu64, reader->offset);
    if (header.length > MAX_CHUNK_BYTES)
        return damaged(reader, "has a chunk of %" PRIu32 " bytes, past the limit of %d",
                       header.length, MAX_CHUNK_BYTES);
    uint64_t start = reader->offset + sizeof header;
    if (header.length > reader->size - start)
        return CHUNK_TORN;

    if (header.length >= reader->buffer.capacity) {
        free(reader->buffer.items);
        reader->buffer.capacity = header.length + 1;
        reader->buffer.items = malloc(reader->buffer.capacity);
    }
    uint8_t *payload = reader->buffer.items;
    if (!payload) {
        reader->buffer.capacity = 0;
        return damaged(reader, "has a chunk of %" PRIu32 " bytes, more than the memory available",
                       header.length);
    }
    result = read_at(reader, start, payload, header.length);
    if (result != CHUNK_READ)
        return result;
    if (capture_crc(payload, header.length) != header.payload_crc)
        return damaged(reader, "is corrupt: bad checksum in the chunk at byte %" PRIu64,
                       reader->offset);
    reader->kind = header.kind;
    reader->records = (struct capture_cursor){payload, payload + header.length};
    reader->offset = start + header.length;
    return CHUNK_READ;
}
