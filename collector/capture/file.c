#include "collector/capture/file.h"

#include "common/capture/format.h"
#include "common/system.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/uio.h>

enum { MOST_RESERVED_BYTES = 16 << 20, COPY_STEP_BYTES = 1 << 20, COPY_STEP_CHUNKS = 1024 };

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
    if ((descriptor == -EACCES || !file->path[0]) && leads_to(file, file->held))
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

/* Takes a new file's descriptor, or the error in its place. */
static int start(struct capture_file *file, int descriptor, struct span chunks)
{
    if (descriptor < 0) {
        file->path[0] = 0;
        return descriptor;
    }
    struct stat status = status_of(descriptor);
    file->device = status.st_dev;
    file->inode = status.st_ino;
    file->held = file->path[0] ? -1 : descriptor;
    file->length = sizeof(struct capture_header) + chunks.length;
    file->has_notice = false;
    int error = write_start(descriptor, chunks);
    if (file->path[0])
        error = close_after(descriptor, error);
    if (error)
        capture_file_remove(file);
    return error;
}

int capture_file_create(struct capture_file *file, const char *stem, struct span chunks)
{
    int descriptor = -EEXIST;
    for (int number = 0; descriptor == -EEXIST; number++) {
        struct text path = text_in(file->path, sizeof file->path);
        text_format(&path, "%s.%d" CAPTURE_SUFFIX, stem, number);
        descriptor = path.is_cut ? -ENAMETOOLONG : open_new(file->path);
    }
    return start(file, descriptor, chunks);
}

int capture_file_create_draft(struct capture_file *draft, const struct capture_file *file,
                              struct span chunks)
{
    struct text path = text_in(draft->path, sizeof draft->path);
    text_format(&path, "%s.tmp", file->path);
    if (path.is_cut)
        return start(draft, -ENAMETOOLONG, chunks);
    SYS(unlinkat, AT_FDCWD, draft->path, 0);
    int descriptor = open_new(draft->path);
    if (descriptor == -EACCES && leads_to(file, file->held)) {
        draft->path[0] = 0;
        descriptor = SYS(memfd_create, "gpumemtrace", MFD_CLOEXEC);
    }
    return start(draft, descriptor, chunks);
}

void capture_file_remove(struct capture_file *file)
{
    if (file->path[0])
        SYS(unlinkat, AT_FDCWD, file->path, 0);
    else if (leads_to(file, file->held))
        SYS(close, file->held);
    file->path[0] = 0;
    file->held = -1;
}

static int write_at_end(struct capture_file *file, struct span chunks)
{
    int descriptor = open_own(file, O_WRONLY);
    if (descriptor < 0)
        return descriptor;
    SYS(lseek, descriptor, file->length, SEEK_SET);
    if (file->has_notice)
        SYS(ftruncate, descriptor, file->length);
    file->has_notice = false;
    int error = system_write_all(descriptor, chunks.bytes, chunks.length);
    if (error)
        SYS(ftruncate, descriptor, file->length);
    return close_after(descriptor, error);
}

int capture_file_append(struct capture_file *file, struct span chunks)
{
    int error = chunks.length ? write_at_end(file, chunks) : 0;
    if (!error)
        file->length += chunks.length;
    return error;
}

void capture_file_add_notice(struct capture_file *file, struct span chunks)
{
    write_at_end(file, chunks);
    file->has_notice = true;
}

static uint64_t room_within(uint64_t capacity, uint64_t free_bytes)
{
    return free_bytes - MIN(free_bytes, MIN(capacity / 8, MOST_RESERVED_BYTES));
}

uint64_t capture_file_room(const struct capture_file *file)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    SYS(getrlimit, RLIMIT_FSIZE, &limit);
    uint64_t room = room_within(limit.rlim_cur, limit.rlim_cur - MIN(limit.rlim_cur, file->length));
    int descriptor = open_own(file, O_RDONLY);
    if (descriptor < 0)
        return room;
    struct statfs disk = {0};
    SYS(fstatfs, descriptor, &disk);
    SYS(close, descriptor);
    /* Some file systems do not know their size. */
    if (!disk.f_blocks)
        return room;
    uint64_t free_blocks = SYS(geteuid) ? disk.f_bavail : disk.f_bfree;
    return MIN(room, room_within(disk.f_blocks * disk.f_frsize, free_blocks * disk.f_frsize));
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

/* Gives the chunk's whole length, and the range of its events, which is empty if it has none. */
static long read_range(int descriptor, uint64_t offset, struct capture_event_range *range)
{
    struct {
        struct chunk_header header;
        uint8_t records[48];
    } chunk = {0};
    SYS(pread64, descriptor, &chunk, sizeof chunk, offset);
    if (!chunk_header_is_sound(&chunk.header))
        return -ENODATA;
    struct capture_cursor cursor = {chunk.records, chunk.records + sizeof chunk.records};
    union capture_record record;
    uint64_t type;
    bool has_range = chunk.header.kind == CHUNK_EVENTS && capture_decode(&cursor, &type, &record) &&
                     type == RECORD_EVENT_RANGE;
    *range = has_range ? record.event_range : (struct capture_event_range){0};
    return sizeof chunk.header + chunk.header.length;
}

static int copy_events(struct event_copy *copy, int from, uint64_t end, int to, uint64_t *to_length)
{
    uint64_t stop = MIN(end, copy->offset + COPY_STEP_BYTES);
    for (int chunks = 0; copy->offset < stop && chunks < COPY_STEP_CHUNKS; chunks++) {
        struct capture_event_range range;
        long length = read_range(from, copy->offset, &range);
        if (length < 0)
            return (int)length;
        if (range.log == copy->log && range.first + range.count > copy->first) {
            int error = copy_range(from, copy->offset, copy->offset + length, to);
            if (error)
                return error;
            *to_length += length;
        }
        copy->offset += length;
    }
    return 0;
}

int capture_file_copy_events(const struct capture_file *file, struct capture_file *draft,
                             struct event_copy *copy)
{
    int to = open_own(draft, O_WRONLY);
    if (to < 0)
        return to;
    SYS(lseek, to, draft->length, SEEK_SET);
    int from = open_own(file, O_RDONLY), error = from;
    if (from == -ENOENT || from == -ESTALE)
        error = -ENODATA;
    if (from >= 0)
        error = close_after(from, copy_events(copy, from, file->length, to, &draft->length));
    /* Some file systems begin this for the whole file when it is renamed, and that takes long. */
    SYS(sync_file_range, to, 0, 0, SYNC_FILE_RANGE_WRITE);
    return close_after(to, error);
}

/* The one write that a sudden death can spoil, which is why the draft was made ready in memory. */
static int write_over(struct capture_file *file, const struct capture_file *draft)
{
    if (!leads_to(file, file->held) || !leads_to(draft, draft->held))
        return -ESTALE;
    SYS(lseek, file->held, 0, SEEK_SET);
    file->length = draft->length;
    return copy_range(draft->held, 0, draft->length, file->held)
               ?: (int)SYS(ftruncate, file->held, draft->length);
}

int capture_file_replace(struct capture_file *file, struct capture_file *draft)
{
    if (!draft->path[0])
        return write_over(file, draft);
    bool is_held = leads_to(file, file->held);
    int error = SYS(renameat, AT_FDCWD, draft->path, AT_FDCWD, file->path);
    if (error)
        return error;
    draft->path[0] = 0;
    file->device = draft->device;
    file->inode = draft->inode;
    file->length = draft->length;
    if (is_held) {
        SYS(close, file->held);
        capture_file_hold(file);
    }
    return 0;
}
