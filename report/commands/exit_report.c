/* The report that the root, or `gpumemtrace run`, prints when the program ends. */
#include "report/commands/commands.h"

#include "report/base/message.h"
#include "report/base/output.h"
#include "report/commands/run/gather.h"
#include "report/formats/formats.h"
#include "report/symbols/symbols.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define REPORT_FILE "report.txt"
/* Spent on names that the text report does not show, so that other formats have them too once the
 * program's files are gone. */
enum { FURTHER_NAMES_NS = 300000000 };

/* Through a buffer of its own, so that other ranks' output does not land inside a line. */
static void print_report(struct run *run, const struct filters *filters)
{
    int descriptor = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    FILE *out = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
    if (!out)
        return;
    char buffer[1 << 16];
    setvbuf(out, buffer, _IOFBF, sizeof buffer);
    write_text(out, run, filters);
    fclose(out);
}

static void keep_report(struct run *run, const struct filters *filters)
{
    struct output output;
    if (output_open_private(&output, run->directory, REPORT_FILE)) {
        write_text(output.stream, run, filters);
        array_for_each (warning, &run->warnings)
            complain_to(output.stream, "%s", *warning);
        if (output_close(&output))
            return;
    }
    run_warn(run, "cannot write %s/" REPORT_FILE ": %s", run->directory, strerror(errno));
}

int exit_report(const char *directory, const char *run_id)
{
    /* A closed stderr or a limit on file size must not keep the other copy from being written. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    progress_disable();
    gather_run(directory, run_id);
    struct filters filters = {.load.run_id = run_id};
    struct run run;
    bool is_open = run_open(&run, directory, &filters);
    if (is_open) {
        print_report(&run, &filters);
        keep_report(&run, &filters);
        symbols_name_more(&run, FURTHER_NAMES_NS);
    }
    run_close(&run);
    return is_open ? STATUS_FINE : STATUS_ERROR;
}

int command_exit_report(int argc, char **argv)
{
    if (argc == 3)
        return exit_report(argv[1], argv[2]);
    complain("exit-report takes a run directory and a run id");
    return STATUS_ERROR;
}
