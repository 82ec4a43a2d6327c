/* Keeps users' bytes, in whatever encoding, as harmless text. Any thread. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* Copies a string for a terminal: control characters and invalid bytes become \xNN. What is wider
 * than `columns` or longer than `size` is cut, and ends in "...". Returns the width. */
size_t printable_copy(const char *string, size_t columns, char *out, size_t size);
/* The first character's columns. `length` is its bytes, or 0 if its first byte must be escaped. */
size_t character_width(const char *string, size_t *length);
/* The columns that printable_copy would take with no limit. */
size_t printable_width(const char *string);

/* Writes valid UTF-8, with U+FFFD for each invalid byte. `escape` gives the replacement for an
 * ASCII character, or NULL to keep it. */
void write_escaped(FILE *out, const char *string, const char *(*escape)(char character));
