#include "report/analysis/patterns.h"

#include "report/base/words.h"
#include "report/symbols/symbols.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A comment begins with a # that follows a space or nothing; names such as {lambda#1} have one. */
static void add_line(struct patterns *patterns, struct strings *strings, const char *line)
{
    line += starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    line += strspn(line, " \t");
    size_t length = 0;
    while (line[length] &&
           (line[length] != '#' || (length && !isblank((unsigned char)line[length - 1]))))
        length++;
    while (length && isspace((unsigned char)line[length - 1]))
        length--;
    if (length)
        array_push(patterns, intern_bytes(strings, line, length));
}

const char *patterns_read(struct patterns *patterns, struct strings *strings, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return strerror(errno);
    SCOPED char *text = NULL;
    size_t room = 0;
    ssize_t length = getdelim(&text, &room, '\0', file);
    int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error)
        return strerror(error);
    if (length > 0 && !text[length - 1])
        return "it is not UTF-8 text; if it is UTF-16, save it as UTF-8";
    for (char *rest = length > 0 ? text : NULL; rest;)
        add_line(patterns, strings, strsep(&rest, "\r\n"));
    return NULL;
}

/* A pattern is plain text or a glob, and may match any part. Both are tried, as C++ names hold the
 * characters of globs. */
static bool text_matches(const char *pattern, const char *text)
{
    SCOPED char *anywhere = strpbrk(pattern, "*?[") ? string_printf("*%s*", pattern) : NULL;
    return text && (strstr(text, pattern) || (anywhere && fnmatch(anywhere, text, 0) == 0));
}

/* Directories are left out of a plain match, or a word in the project's path would match all. */
static bool path_matches(const char *pattern, const char *path)
{
    return text_matches(pattern, path_name(path)) ||
           (strchr(pattern, '/') && text_matches(pattern, path));
}

bool patterns_match(const struct patterns *patterns, const struct symbol *symbol)
{
    const struct module *module = symbol->location->module;
    SCOPED char *place =
        patterns->count && symbol->file ? string_printf("%s:%d", symbol->file, symbol->line) : NULL;
    array_for_each (pattern, patterns)
        if (text_matches(*pattern, symbol->function) || (place && path_matches(*pattern, place)) ||
            (module && path_matches(*pattern, module->path)))
            return true;
    return false;
}

bool patterns_match_stack(const struct patterns *patterns, const struct frame *stack,
                          struct table *verdicts)
{
    static char matching, other;
    stack_for_each (frame, stack) {
        void **verdict = table_place_of(verdicts, (uintptr_t)frame->location);
        if (!*verdict) {
            *verdict = &other;
            location_for_each_symbol (symbol, frame->location)
                *verdict = patterns_match(patterns, symbol) ? &matching : *verdict;
        }
        if (*verdict == &matching)
            return true;
    }
    return false;
}
