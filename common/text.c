#include "common/text.h"

#include <errno.h>
#include <string.h>

struct text text_in(char *buffer, size_t capacity)
{
    buffer[0] = 0;
    return (struct text){.bytes = buffer, .capacity = capacity};
}

void text_add_bytes(struct text *text, const char *bytes, size_t length)
{
    size_t room = text->capacity - 1 - text->length;
    if (length > room) {
        length = room;
        text->is_cut = true;
    }
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = 0;
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

static void add_digits(struct text *text, uint64_t number, unsigned base)
{
    char digits[20];
    size_t start = sizeof digits;
    do
        digits[--start] = "0123456789abcdef"[number % base];
    while (number /= base);
    text_add_bytes(text, digits + start, sizeof digits - start);
}

void text_add_number(struct text *text, uint64_t number)
{
    add_digits(text, number, 10);
}

/* Adds the sign, and returns the magnitude. */
static uint64_t add_sign(struct text *text, int64_t number)
{
    if (number >= 0)
        return number;
    text_add(text, "-");
    return -(uint64_t)number;
}

static void add_size(struct text *text, uint64_t bytes)
{
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
    size_t unit = 0;
    uint64_t tenths = bytes < 1024 ? bytes * 10 : UINT64_MAX;
    while (tenths >= 10240) {
        unit++;
        tenths = (uint64_t)((((unsigned __int128)bytes * 20 >> (10 * unit)) + 1) / 2);
    }
    text_add_number(text, tenths / 10);
    if (unit) {
        text_add(text, ".");
        text_add_number(text, tenths % 10);
    }
    text_add(text, units[unit]);
}

static void add_escaped(struct text *text, const char *string)
{
    for (; *string; string++) {
        unsigned char byte = *string;
        if (byte >= ' ' && byte != 0x7f) {
            text_add_bytes(text, string, 1);
        } else {
            text_add(text, byte < 16 ? "\\x0" : "\\x");
            add_digits(text, byte, 16);
        }
    }
}

static void add_error(struct text *text, int error)
{
    static const char *const names[] = {
        [EPERM] = "operation not permitted",
        [ENOENT] = "no such file or directory",
        [EIO] = "input/output error",
        [ENOMEM] = "out of memory",
        [EACCES] = "permission denied",
        [EAGAIN] = "resource temporarily unavailable",
        [EEXIST] = "file exists",
        [ENOTDIR] = "not a directory",
        [EMFILE] = "too many open files",
        [EFBIG] = "file too large",
        [ENOSPC] = "no space left on device",
        [EROFS] = "read-only file system",
        [ENAMETOOLONG] = "name too long",
        [ELOOP] = "it is a symbolic link",
        [ETIMEDOUT] = "it does not answer",
        [ESTALE] = "it was replaced",
        [EDQUOT] = "disk quota exceeded",
    };
    if (error > 0 && (size_t)error < sizeof names / sizeof *names && names[error]) {
        text_add(text, names[error]);
    } else {
        text_add(text, "error ");
        text_add_number(text, add_sign(text, error));
    }
}

void text_vformat(struct text *text, const char *format, va_list arguments)
{
    for (; *format; format++) {
        if (*format != '%' || !format[1]) {
            text_add_bytes(text, format, 1);
            continue;
        }
        switch (*++format) {
        case 's':
            text_add(text, va_arg(arguments, const char *));
            break;
        case 'q':
            add_escaped(text, va_arg(arguments, const char *));
            break;
        case 'd':
            text_add_number(text, add_sign(text, va_arg(arguments, int)));
            break;
        case 'u':
            text_add_number(text, va_arg(arguments, uint64_t));
            break;
        case 'x':
            add_digits(text, va_arg(arguments, uint64_t), 16);
            break;
        case 'b':
            add_size(text, add_sign(text, va_arg(arguments, int64_t)));
            break;
        case 'e':
            add_error(text, va_arg(arguments, int));
            break;
        default:
            text_add_bytes(text, format, 1);
        }
    }
}

void text_format(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}
