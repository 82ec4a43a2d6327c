#include "report/analysis/patterns.h"

#include "report/base/words.h"
#include "report/symbols/symbols.h"

#include <fnmatch.h>
#include <string.h>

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
    SCOPED char *place = patterns->count && symbol->file
                             ? string_printf("%s:%d", symbol->file, symbol->line)
                             : NULL;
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
