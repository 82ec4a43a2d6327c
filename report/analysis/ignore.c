#include "report/analysis/ignore.h"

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

static bool location_matches(const struct filters *filters, struct location *location)
{
    array_for_each (pattern, &filters->ignored)
        if (location->module && path_matches(*pattern, location->module->path))
            return true;
    location_for_each_symbol (symbol, location) {
        SCOPED char *place =
            symbol->file ? string_printf("%s:%d", symbol->file, symbol->line) : NULL;
        array_for_each (pattern, &filters->ignored)
            if (text_matches(*pattern, symbol->function) ||
                (place && path_matches(*pattern, place)))
                return true;
    }
    return false;
}

void ignore_sites(struct run *run, const struct filters *filters)
{
    static char matching, other;
    SCOPED struct table verdicts = {0};
    bool has_any = false;
    run_for_each_process (process, run) {
        array_for_each (space, &process->spaces) {
            for (size_t i = 0; space->is_selected && i < space->sites.count; i++) {
                struct site *site = &space->sites.items[i];
                for (const struct frame *frame = site->stack; frame && !site->is_ignored;
                     frame = frame->caller) {
                    void **verdict = table_place_of(&verdicts, (uintptr_t)frame->location);
                    if (!*verdict)
                        *verdict = location_matches(filters, frame->location) ? &matching : &other;
                    has_any |= site->is_ignored = *verdict == &matching;
                }
            }
        }
    }
    if (!has_any)
        run_warn(run, "--ignore matches no site");
}
