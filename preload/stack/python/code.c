#include "preload/stack/python/code.h"

#include "collector/frames/frames.h"
#include "common/system.h"
#include "preload/stack/modules/cursor.h"
#include "preload/stack/python/cells.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/uio.h>

enum { NO_LINE = 0, INSTRUCTION_BYTES = 2 };

/* 3.9: pairs of steps in offset and line, each to the start of a new line. */
static int64_t line_by_starts(struct cursor table, int64_t line, int64_t offset)
{
    while (cursor_left(&table) && (offset -= (int64_t)cursor_unsigned(&table, 1)) >= 0)
        line += (int8_t)cursor_unsigned(&table, 1);
    return line;
}

/* 3.10: pairs of a range's length and its step in line. */
static int64_t line_by_ranges(struct cursor table, int64_t line, int64_t offset)
{
    while (cursor_left(&table)) {
        offset -= (int64_t)cursor_unsigned(&table, 1);
        int8_t step = (int8_t)cursor_unsigned(&table, 1);
        if (step != INT8_MIN)
            line += step;
        if (offset < 0)
            return step == INT8_MIN ? NO_LINE : line;
    }
    return NO_LINE;
}

/* Six bits to a byte, lowest first, with the sign in the lowest of all. */
static int64_t read_line_step(struct cursor *table)
{
    uint64_t value = 0, byte = 0x40;
    for (int shift = 0; byte & 0x40 && shift < 36; shift += 6) {
        byte = cursor_unsigned(table, 1);
        value |= (byte & 0x3f) << shift;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* From 3.11: entries whose first byte alone has its top bit set, above a form and a length. */
static int64_t line_by_entries(struct cursor table, int64_t line, int64_t offset)
{
    enum { FORM_SAME_LINE = 10, FORM_NO_COLUMNS = 13, FORM_LONG = 14, FORM_NONE = 15 };
    while (cursor_left(&table)) {
        int64_t first = cursor_unsigned(&table, 1), form = first >> 3 & 15;
        if (!(first & 0x80))
            continue;
        if (form == FORM_NO_COLUMNS || form == FORM_LONG)
            line += read_line_step(&table);
        else if (form > FORM_SAME_LINE && form < FORM_NO_COLUMNS)
            line += form - FORM_SAME_LINE;
        if ((offset -= ((first & 7) + 1) * INSTRUCTION_BYTES) < 0)
            return form == FORM_NONE ? NO_LINE : line;
    }
    return NO_LINE;
}

static int64_t line_at(const struct python_layout *layout, const void *code, int64_t offset)
{
    int64_t first_line = PYTHON_MEMBER(int, code, layout->code_first_line);
    if (offset < 0)
        return first_line;
    const void *bytes = PYTHON_MEMBER(void *, code, layout->code_lines);
    struct cursor table = {.next = &PYTHON_MEMBER(uint8_t, bytes, layout->prefix + BYTES_CONTENT)};
    table.end = table.next + PYTHON_MEMBER(size_t, bytes, layout->prefix + OBJECT_LENGTH);
    return layout->minor == 9    ? line_by_starts(table, first_line, offset)
           : layout->minor == 10 ? line_by_ranges(table, first_line, offset)
                                 : line_by_entries(table, first_line, offset);
}

enum { MAX_UTF8_BYTES = 4 };

static size_t encode_utf8(uint32_t character, char *out)
{
    /* Python keeps each undecodable byte of a file name as one of these surrogates. */
    if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
        *out = (char)character;
        return 1;
    }
    size_t length = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, character >>= 6)
        out[i] = (char)(0x80 | (character & 0x3f));
    out[0] = (char)(0xff00 >> length | character);
    return length;
}

static struct capture_text text_of(const struct python_layout *layout, const void *string,
                                   char *buffer, size_t capacity)
{
    size_t characters = PYTHON_MEMBER(size_t, string, layout->prefix + OBJECT_LENGTH);
    unsigned state =
        PYTHON_MEMBER(uint16_t, string, layout->prefix + STRING_STATE) >> layout->string_shift;
    if (state & STRING_IS_COMPACT && state & STRING_IS_ASCII)
        return (struct capture_text){&PYTHON_MEMBER(char, string, layout->ascii_content),
                                     characters < capacity ? characters : capacity};

    size_t width = state & STRING_WIDTH, length = 0;
    struct cursor content = {.next =
                                 state & STRING_IS_COMPACT
                                     ? &PYTHON_MEMBER(uint8_t, string, layout->string_content)
                                     : PYTHON_MEMBER(uint8_t *, string, layout->string_content)};
    content.end = content.next + characters * width;
    while (cursor_left(&content) && length + MAX_UTF8_BYTES <= capacity)
        length += encode_utf8(cursor_unsigned(&content, width), buffer + length);
    return (struct capture_text){buffer, length};
}

/* Another thread may outgrow the table and free it at any time, since the interpreter puts that off
 * only for threads that are running Python. So the kernel reads it, which cannot fault, and the
 * result counts only if the table is still the code's. */
uintptr_t code_copy(const struct python_layout *layout, const void *code, size_t index)
{
    char *_Atomic *current = &PYTHON_MEMBER(char *_Atomic, code, layout->code_copies);
    char *table;
    uintptr_t copy = 0;
    do {
        table = *current;
        uintptr_t *entry = &PYTHON_MEMBER(uintptr_t, table, COPIES_FIRST) + index;
        struct iovec to = {&copy, sizeof copy}, from = {entry, sizeof copy};
        long result = SYS(process_vm_readv, SYS(gettid), &to, 1, &from, 1, 0);
        if (result < 0 && result != -EFAULT && table == *current) /* a sandbox refuses the call */
            copy = *entry;
        atomic_thread_fence(memory_order_acquire);
    } while (table != *current);
    return copy;
}

uint32_t code_location(const struct python_layout *layout, const void *code, int64_t offset,
                       struct code_scratch *scratch)
{
    struct capture_text file = text_of(layout, PYTHON_MEMBER(void *, code, layout->code_file),
                                       scratch->file, sizeof scratch->file);
    cells_notice(file);
    return frames_intern_location(&(struct capture_location){
        .kind = LOCATION_PYTHON,
        .function = text_of(layout, PYTHON_MEMBER(void *, code, layout->code_name),
                            scratch->function, sizeof scratch->function),
        .file = file,
        .line = line_at(layout, code, offset)});
}
