#include "collector/capture/file.h"

#include "common/capture/format.h"
#include "common/system.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>

static int open_new(const char *path)
{
    return SYS(openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static struct stat status_of(int descriptor)
{
    struct stat status = {0};
    SYS(fstat, descriptor, &status);
    return status;
}

static bool leads_to(const struct capture_file *file, int descriptor)
{
    struct stat status = status_of(descriptor);
    return status.st_mode && status.st_ino == file->inode && status.st_dev == file->device;
}

/* Refuses anything that somebody has put in the capture's place. */
static int open_own(const struct capture_file *file, int mode)
{
    int descriptor = SYS(openat, AT_FDCWD, file->path, mode | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor == -EACCES && leads_to(file, file->held))
        return SYS(fcntl, file->held, F_DUPFD_CLOEXEC, 0);
    if (descriptor >= 0 && !leads_to(file, descriptor)) {
        SYS(close, descriptor);
        return -ESTALE;
    }
    return descriptor;
}

void capture_file_hold(struct capture_file *file)
{
    if (!leads_to(file, file->held))
        file->held = open_own(file, O_RDWR);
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
        struct stat status = status_of(descriptor);
        file->device = status.st_dev;
        file->inode = status.st_ino;
        file->held = -1;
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

struct contents {
    struct span state, events;
    bool keep_events;
};

static int write_contents(const struct capture_file *file, const struct contents *contents, int to)
{
    int error = write_start(to, contents->state);
    if (!error && contents->keep_events)
        error = copy_event_chunks(file, to);
    return error ? error : system_write_all(to, contents->events.bytes, contents->events.length);
}

static int rename_over(struct capture_file *file, const struct contents *contents)
{
    struct text scratch = text_in(file->scratch_path, sizeof file->scratch_path);
    text_format(&scratch, "%s.tmp", file->path);
    SYS(unlinkat, AT_FDCWD, scratch.bytes, 0);
    int descriptor = open_new(scratch.bytes);
    if (descriptor < 0)
        return descriptor;

    int error = write_contents(file, contents, descriptor);
    struct stat status = status_of(descriptor);
    bool is_held = leads_to(file, file->held);
    error = close_after(descriptor, error);
    if (!error)
        error = SYS(renameat, AT_FDCWD, scratch.bytes, AT_FDCWD, file->path);
    if (error) {
        SYS(unlinkat, AT_FDCWD, scratch.bytes, 0);
        return error;
    }
    file->device = status.st_dev;
    file->inode = status.st_ino;
    file->length = status.st_size;
    if (is_held) {
        SYS(close, file->held);
        capture_file_hold(file);
    }
    return 0;
}

/* The one write that a sudden death can spoil, so everything is made ready in memory first. */
static int write_over(struct capture_file *file, const struct contents *contents)
{
    int draft = SYS(memfd_create, "gpumemtrace", MFD_CLOEXEC);
    if (draft < 0)
        return draft;
    int error = write_contents(file, contents, draft);
    if (!error) {
        file->length = status_of(draft).st_size;
        SYS(lseek, file->held, 0, SEEK_SET);
        error = copy_range(draft, 0, file->length, file->held);
    }
    if (!error)
        error = SYS(ftruncate, file->held, file->length);
    return close_after(draft, error);
}

int capture_file_replace(struct capture_file *file, struct span state, bool keep_events,
                         struct span events)
{
    struct contents contents = {state, events, keep_events};
    int error = rename_over(file, &contents);
    return error == -EACCES && leads_to(file, file->held) ? write_over(file, &contents) : error;
}
