/* gpumemtrace report */
#include "report/commands/commands.h"

#include "report/base/message.h"
#include "report/base/output.h"
#include "report/base/words.h"
#include "report/commands/options.h"
#include "report/formats/formats.h"
#include "report/view/remarks.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct format {
    const char *name, *job;
    unsigned flags;
    const char *unused_filters;
    void (*write)(FILE *out, struct run *run, const struct filters *filters);
};

static const struct format formats[] = {
#define X(writer, name, flags, unused, job) {name, job, flags, unused, write_##writer},
    FORMATS(X)
#undef X
};

struct request {
    const struct format *format;
    const char *path;
};

static const char *parse_format(const char *text, void *context)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        ((struct request *)context)->format = &formats[i];
        if (strcasecmp(text, formats[i].name) == 0)
            return NULL;
    }
#define X(writer, name, ...) ", " name
    return &FORMATS(X)[strlen(", ")];
#undef X
}

static const char *parse_output(const char *text, void *context)
{
    ((struct request *)context)->path = text;
    if (ends_with(text, CAPTURE_SUFFIX))
        return "a name that is not a capture's, which would be lost";
    return *text ? NULL : "a file's name";
}

static void print_formats(void)
{
    puts("\nFormats:");
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        printf("  %-24s %s\n", formats[i].name, formats[i].job);
}

static const struct usage usage = {
    .synopsis = "report [--format FORMAT] [-o FILE] [FILTER...] RUN",
    .job = "Reports on a finished, killed or running run. RUN is its directory, or one capture.",
    .runs = 1,
    .options = {{"format", 0, "FORMAT", "one of those below; the first is the default",
                 parse_format},
                {"output", 'o', "FILE", "replace FILE, instead of writing to stdout",
                 parse_output}},
    .print_more_help = print_formats,
};

static bool write_report(const struct request *request, struct run *run,
                         const struct filters *filters)
{
    struct output output;
    unsigned flags = request->format->flags;
    if (output_open(&output, request->path, flags & FORMAT_IS_SHARED)) {
        if (isatty(fileno(output.stream))) {
            progress_disable();
            if (flags & FORMAT_NEEDS_FILE) {
                run_warn(run, "%s is not for a terminal; add -o FILE", request->format->name);
                output_close(&output, false);
                return false;
            }
        }
        filters_warn_of_unused(filters, request->format->unused_filters, request->format->name,
                               run);
        request->format->write(output.stream, run, filters);
        if (flags & FORMAT_LACKS_NOTES)
            warn_of_caveats(run);
        progress_clear();
        if (output_close(&output, true))
            return true;
    }
    run_warn(run, "cannot write %s: %s", request->path ? request->path : "the report",
             strerror(errno));
    return false;
}

int command_report(int argc, char **argv)
{
    struct request request = {.format = formats};
    __attribute__((cleanup(filters_deinit))) struct filters filters = {0};
    const char *path = *options_read(argc, argv, &usage, &request, &filters);
    filters.load.with_events = request.format->flags & FORMAT_READS_EVENTS;
    __attribute__((cleanup(run_close))) struct run run;
    bool is_fine = run_open(&run, path, &filters) && write_report(&request, &run, &filters) &&
                   !run.has_unreadable_capture;
    return is_fine ? STATUS_FINE : STATUS_ERROR;
}
