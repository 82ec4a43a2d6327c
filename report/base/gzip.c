#include "report/base/gzip.h"

#include <sys/param.h>

#define ZLIB_CONST
#include <zlib.h>

/* Higher levels take several times as long, to save about a tenth. */
enum { LEVEL = 4, GZIP_WINDOW = MAX_WBITS + 16, STEP_BYTES = 1 << 20 };

struct bytes gzip(const void *plain, size_t length)
{
    z_stream stream = {.next_in = plain};
    if (deflateInit2(&stream, LEVEL, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY))
        out_of_memory();
    struct bytes packed = {0};
    for (int status = Z_OK; status != Z_STREAM_END; packed.count = stream.total_out) {
        size_t left = length - stream.total_in;
        array_reserve(&packed, packed.count + STEP_BYTES);
        stream.next_out = packed.items + packed.count;
        stream.avail_out = STEP_BYTES;
        stream.avail_in = MIN(left, STEP_BYTES);
        status = deflate(&stream, left > STEP_BYTES ? Z_NO_FLUSH : Z_FINISH);
    }
    deflateEnd(&stream);
    return packed;
}
