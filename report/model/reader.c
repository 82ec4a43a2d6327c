#include "report/model/reader.h"

#include "report/base/words.h"

#include <inttypes.h>

void reader_deinit(struct reader *reader)
{
    array_for_each (epochs, &reader->epochs)
        free(epochs->sites.items);
    free(reader->epochs.items);
    free((void *)reader->modules.items);
    free(reader->locations.items);
    free(reader->frames.items);
    free(reader->reset_sites.items);
    free(reader->pools.items);
    free(reader->backings.items);
    free(reader->backing_sites.items);
    free(reader->tensor_sites.items);
    free((void *)reader->layers.items);
    free(reader->keys.slots);
}

void reader_fault(struct reader *reader, const char *format, ...)
{
    if (*reader->fault)
        return;
    PRINT_ARGUMENTS(reader->fault, sizeof reader->fault, format);
}

int64_t reader_range(struct reader *reader, int64_t value, int64_t lowest, int64_t highest,
                     const char *what)
{
    if (value >= lowest && value <= highest)
        return value;
    if (value == UNKNOWN)
        reader_fault(reader, "is corrupt: a record lacks its %s", what);
    reader_fault(reader,
                 "is corrupt: %s %" PRId64 " is outside the limits, %" PRId64 " to %" PRId64, what,
                 value, lowest, highest);
    return lowest;
}

int64_t reader_figure(struct reader *reader, int64_t value, const char *what)
{
    return reader_range(reader, value, 0, MAX_FIGURE, what);
}

int64_t reader_time(struct reader *reader, int64_t time_ns)
{
    if (time_ns == UNKNOWN)
        return UNKNOWN;
    return reader->process->start_ns + reader_range(reader, time_ns, 0, MAX_FIGURE / 4, "time");
}

int reader_device(struct reader *reader, int64_t device)
{
    return device == UNKNOWN ? NO_DEVICE
                             : reader_range(reader, device, NO_DEVICE, INT32_MAX, "device");
}

const char *reader_text(struct reader *reader, struct capture_text text)
{
    if (text.length > MAX_TEXT_BYTES) {
        reader_fault(reader, "has a text of %zu bytes, past the limit of %d", text.length,
                     MAX_TEXT_BYTES);
        text.length = 0;
    }
    return intern_bytes(&reader->run->strings, text.bytes, text.length);
}

const char *reader_optional_text(struct reader *reader, struct capture_text text)
{
    return text.length ? reader_text(reader, text) : NULL;
}

const struct frame *reader_stack(struct reader *reader, int64_t number)
{
    if (number == UNKNOWN)
        return NULL;
    number = reader_range(reader, number, 0, reader->frames.count, "stack");
    return number ? reader->frames.items[number - 1].frame : NULL;
}

bool reader_has_room(struct reader *reader, size_t count, size_t limit, const char *what)
{
    if (count >= limit)
        reader_fault(reader, "has more %s than the limit of %zu", what, limit);
    return !*reader->fault;
}
