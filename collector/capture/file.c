#include "collector/capture/file.h"

#include "common/capture/format.h"
#include "common/system.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>

static int open_new(const char *path)
{
    return SYS(openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static uint64_t inode_of(int descriptor)
{
    struct stat status = {0};
    SYS(fstat, descriptor, &status);
    return status.st_ino;
}

/* Refuses anything that somebody has put in the capture's place. */
static int open_own(const struct capture_file *file, int mode)
{
    int descriptor = SYS(openat, AT_FDCWD, file->path, mode | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor >= 0 && inode_of(descriptor) != file->inode) {
        SYS(close, descriptor);
        return -ESTALE;
    }
    return descriptor;
}

/* A network file system may report a failed write only here. */
static int close_after(int descriptor, int error)
{
    int closed = SYS(close, descriptor);
    return error ? error : closed == -EINTR ? 0 : closed;
}

/* One call where it can be, so that a sudden death does not leave a header alone. */
static int write_start(int descriptor, struct span chunks)
{
    struct capture_header header = {.version = CAPTURE_VERSION};
    memcpy(header.magic, CAPTURE_MAGIC, sizeof header.magic);
    struct iovec parts[] = {{&header, sizeof header}, {(void *)chunks.bytes, chunks.length}};
    long written = SYS(writev, descriptor, parts, 2);
    if (written < (long)sizeof header)
        return written < 0 ? (int)written : -ENOSPC;
    written -= sizeof header;
    return system_write_all(descriptor, chunks.bytes + written, chunks.length - written);
}

int capture_file_create(struct capture_file *file, const char *stem, struct span chunks)
{
    int descriptor = -EEXIST;
    for (int number = 0; descriptor == -EEXIST; number++) {
        struct text path = text_in(file->path, sizeof file->path);
        text_format(&path, "%s.%d" CAPTURE_SUFFIX, stem, number);
        descriptor = path.is_cut ? -ENAMETOOLONG : open_new(file->path);
    }
    int error = descriptor;
    if (descriptor >= 0) {
        file->inode = inode_of(descriptor);
        file->length = sizeof(struct capture_header) + chunks.length;
        error = close_after(descriptor, write_start(descriptor, chunks));
        if (error)
            SYS(unlinkat, AT_FDCWD, file->path, 0);
    }
    if (error)
        file->path[0] = 0;
    return error;
}

int capture_file_append(struct capture_file *file, struct span chunks)
{
    int descriptor = open_own(file, O_WRONLY);
    if (descriptor < 0)
        return descriptor;
    SYS(lseek, descriptor, file->length, SEEK_SET);
    int error = system_write_all(descriptor, chunks.bytes, chunks.length);
    if (error)
        SYS(ftruncate, descriptor, file->length);
    error = close_after(descriptor, error);
    if (!error)
        file->length += chunks.length;
    return error;
}

static int copy_range(int from, off_t offset, off_t end, int to)
{
    while (offset < end) {
        long copied = SYS(sendfile, to, from, &offset, end - offset);
        if (copied <= 0)
            return copied ? (int)copied : -EIO;
    }
    return 0;
}

static int copy_event_chunks(const struct capture_file *file, int to)
{
    int from = open_own(file, O_RDONLY), error = 0;
    if (from < 0)
        return from;
    for (uint64_t offset = sizeof(struct capture_header); offset < file->length && !error;) {
        struct chunk_header chunk = {0};
        SYS(pread64, from, &chunk, sizeof chunk, offset);
        uint64_t end = offset + sizeof chunk + chunk.length;
        if (!chunk_header_is_sound(&chunk))
            error = -EIO;
        else if (chunk.kind == CHUNK_EVENTS)
            error = copy_range(from, offset, end, to);
        offset = end;
    }
    return close_after(from, error);
}

int capture_file_replace(struct capture_file *file, struct span state, bool keep_events,
                         struct span events)
{
    struct text scratch = text_in(file->scratch_path, sizeof file->scratch_path);
    text_format(&scratch, "%s.tmp", file->path);
    SYS(unlinkat, AT_FDCWD, scratch.bytes, 0);
    int descriptor = open_new(scratch.bytes);
    if (descriptor < 0)
        return descriptor;

    int error = write_start(descriptor, state);
    if (!error && keep_events)
        error = copy_event_chunks(file, descriptor);
    if (!error)
        error = system_write_all(descriptor, events.bytes, events.length);
    uint64_t inode = inode_of(descriptor), length = SYS(lseek, descriptor, 0, SEEK_CUR);
    error = close_after(descriptor, error);
    if (!error)
        error = SYS(renameat, AT_FDCWD, scratch.bytes, AT_FDCWD, file->path);
    if (error) {
        SYS(unlinkat, AT_FDCWD, scratch.bytes, 0);
        return error;
    }
    file->inode = inode;
    file->length = length;
    return 0;
}
