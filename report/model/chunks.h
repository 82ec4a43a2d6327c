/* Reads a file in the capture's framing, one checked chunk at a time. One thread. */
#pragma once

#include "common/capture/format.h"
#include "report/base/memory.h"

enum chunk_result {
    CHUNK_READ,
    CHUNK_AT_END,
    CHUNK_TORN,    /* the file ends inside a chunk, as when its writer was killed */
    CHUNK_DAMAGED, /* `cause` says how */
};

struct chunk_reader {
    int descriptor;
    uint64_t inode, size;
    uint64_t offset; /* the end of what is whole so far */
    enum chunk_kind kind;
    struct capture_cursor records; /* of the chunk just read */
    ARRAY(uint8_t) buffer;
    char cause[160];
};

/* Follows no link, and never blocks on a pipe. Close the reader whatever this returns. */
enum chunk_result chunk_reader_open(struct chunk_reader *reader, const char *path);
void chunk_reader_close(struct chunk_reader *reader);
enum chunk_result chunk_reader_next(struct chunk_reader *reader);
