#include "report/base/unicode.h"

#include <stdbool.h>
#include <string.h>

enum { ESCAPE_COLUMNS = 4, ELLIPSIS_COLUMNS = 3 };

/* The length of the well-formed UTF-8 character that a string begins with, else 0. */
static size_t utf8_decode(const char *string, uint32_t *code)
{
    static const uint32_t lowest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    *code &= 0x7f >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < lowest[length] || *code > 0x10ffff || is_surrogate ? 0 : length;
}

/* Includes the characters that break lines or reorder the text around them. */
static bool is_control(uint32_t code)
{
    return code < ' ' || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* The main East Asian and emoji blocks; wcwidth would need a UTF-8 locale. */
static bool is_wide(uint32_t code)
{
    return (code >= 0x2e80 && code <= 0xd7a3) || (code >= 0xff00 && code <= 0xff60) ||
           (code >= 0x1f300 && code <= 0x3ffff);
}

size_t character_width(const char *string, size_t *length)
{
    uint32_t code;
    *length = utf8_decode(string, &code);
    if (is_control(code))
        *length = 0;
    return !*length ? ESCAPE_COLUMNS : is_wide(code) ? 2 : 1;
}

size_t printable_width(const char *string)
{
    size_t width = 0;
    for (size_t length; *string; string += length ? length : 1)
        width += character_width(string, &length);
    return width;
}

size_t printable_copy(const char *string, size_t columns, char *out, size_t size)
{
    size_t reserved = printable_width(string) > columns ? ELLIPSIS_COLUMNS : 0;
    size_t width = 0, used = 0;
    for (size_t length; *string; string += length ? length : 1) {
        size_t step = character_width(string, &length);
        if (width + step + reserved > columns || used + ESCAPE_COLUMNS + sizeof "..." > size) {
            memcpy(out + used, "...", sizeof "...");
            return width + ELLIPSIS_COLUMNS;
        }
        if (length)
            memcpy(out + used, string, length);
        else
            snprintf(out + used, ESCAPE_COLUMNS + 1, "\\x%02x", (unsigned char)*string);
        used += length ? length : ESCAPE_COLUMNS;
        width += step;
    }
    out[used] = '\0';
    return width;
}

void write_escaped(FILE *out, const char *string, const char *(*escape)(char character))
{
    const char *unwritten = string;
    while (*string) {
        uint32_t code;
        size_t length = utf8_decode(string, &code);
        const char *replacement = !length       ? REPLACEMENT_CHARACTER
                                  : length == 1 ? escape(*string)
                                                : NULL;
        if (!replacement) {
            string += length;
            continue;
        }
        fwrite_unlocked(unwritten, 1, string - unwritten, out);
        fputs_unlocked(replacement, out);
        unwritten = ++string;
    }
    fwrite_unlocked(unwritten, 1, string - unwritten, out);
}
