#include "report/commands/run/supervisor.h"

#include "common/system.h"
#include "report/base/message.h"
#include "report/base/output.h"
#include "report/commands/commands.h"
#include "report/formats/text/text.h"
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

static void keep_report(struct run *run, const char *text)
{
    struct output output;
    if (output_open_private(&output, run->directory, REPORT_FILE)) {
        fputs(text, output.stream);
        array_for_each (warning, &run->warnings)
            complain_to(output.stream, "%s", *warning);
        if (output_close(&output, true))
            return;
    }
    run_warn(run, "cannot write %s/" REPORT_FILE ": %s", run->directory, strerror(errno));
}

int exit_report(const char *directory, const char *run_id)
{
    /* A closed or full stderr, or a limit on file size, must not keep the other copy from being
     * written. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (!system_can_print(STDERR_FILENO))
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    progress_disable();
    gather_run(directory, run_id);
    struct filters filters = {.load.run_id = run_id};
    struct run run;
    bool is_open = run_open(&run, directory, &filters);
    if (is_open) {
        struct exit_texts texts = exit_texts(&run, &filters, stream_takes_colour(stderr));
        keep_report(&run, texts.whole);
        /* It goes in one write, so that other ranks' output does not land inside. */
        fputs(texts.brief, stderr);
        free(texts.whole);
        free(texts.brief);
        /* The file has them all. The latest may say that it could not be written. */
        if (run.warnings.count > EXIT_WARNINGS) {
            run.warnings.items[EXIT_WARNINGS - 1] = array_last(&run.warnings);
            run.warnings.count = EXIT_WARNINGS;
        }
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
