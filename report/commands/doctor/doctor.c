/* gpumemtrace doctor */
#include "report/commands/doctor/doctor.h"

#include "report/base/message.h"
#include "report/base/unicode.h"
#include "report/base/words.h"
#include "report/commands/commands.h"

#include <string.h>

enum { LINE_BYTES = 8192 };

static void print_line(const char *verdict, const char *topic, const char *line)
{
    char shown[LINE_BYTES];
    printable_copy(line, sizeof shown, shown, sizeof shown);
    printf("%-8s %-12s %s\n", verdict, topic, shown);
    /* A broken driver may hang or crash the next examination. */
    fflush(stdout);
}

void diagnose(enum verdict verdict, const char *topic, const char *format, ...)
{
    static const char *const names[] = {[VERDICT_OK] = "ok",
                                        [VERDICT_NOTE] = "note",
                                        [VERDICT_PROBLEM] = "PROBLEM",
                                        [VERDICT_UNKNOWN] = "unknown",
                                        [VERDICT_MISMATCH] = "MISMATCH"};
    char line[LINE_BYTES];
    PRINT_ARGUMENTS(line, sizeof line, format);
    print_line(names[verdict], topic, line);
}

void prescribe(const char *format, ...)
{
    char line[LINE_BYTES];
    PRINT_ARGUMENTS(line, sizeof line, format);
    print_line("", "", line);
}

int command_doctor(int argc, char **argv)
{
    int first = argc > 1 && strcmp(argv[1], "--") == 0 ? 2 : 1;
    const char *option = first == 1 && argc > 1 && *argv[1] == '-' ? argv[1] : NULL;
    if (option && (strcmp(option, "--help") == 0 || strcmp(option, "-h") == 0)) {
        puts("Usage: gpumemtrace doctor [PROGRAM]\n"
             "       gpumemtrace doctor --verify\n\n"
             "Says what this machine offers, and how to mend what is missing. With PROGRAM, it\n"
             "also says whether that can be profiled. PROGRAM is read, never run.\n\n"
             "--verify profiles a short built-in program on GPU 0, and holds the result against "
             "the\n"
             "driver's figures. Its status is 0, 1 on a mismatch, or 2 if no GPU can be used.");
        return STATUS_FINE;
    }
    if (option && strcmp(option, "--verify") == 0) {
        if (argc == 2)
            return verify_machine();
        option = NULL;
    }
    if (option || argc > first + 1) {
        complain("%s \"%s\"; see gpumemtrace doctor --help",
                 option ? "unknown option" : "unexpected argument", option ?: argv[first + 1]);
        return STATUS_ERROR;
    }
    if (argc > first && !examine_program(argv[first], 0))
        return STATUS_ERROR;
    examine_host();
    examine_gpus();
    return STATUS_FINE;
}
