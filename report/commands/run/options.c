#include "report/commands/run/supervisor.h"

#include "common/settings.h"
#include "report/base/memory.h"
#include "report/base/message.h"

#include <ctype.h>
#include <getopt.h>

#define X(...) +1
enum { SETTING_COUNT = 0 SETTINGS(X), FIRST_SETTING = 256, NAME_BYTES = 16 };
#undef X

static void print_help(const struct option *options)
{
    puts(
        "usage: gpumemtrace run [options] [--] COMMAND...\n\n"
        "Runs COMMAND under the profiler, prints the report even if it is killed, and returns its\n"
        "status. Each option sets the " SETTING_PREFIX " variable of the same name.\n");
    for (int i = 0; i < SETTING_COUNT; i++) {
        const struct setting *setting = &setting_table[i];
        printf("  %s --%-9s %s: %s", i ? "   " : "-o,", options[i].name, setting->meaning,
               setting->allowed);
        printf(*setting->initial ? " (default %s)\n" : "%s\n", setting->initial);
    }
}

static bool set(const struct setting *setting, const char *option, const char *value)
{
    static struct settings trial;
    if (!setting_parse(setting, value, &trial)) {
        complain("--%s \"%s\" is not valid (allowed: %s)", option, value, setting->allowed);
        return false;
    }
    SCOPED char *name = string_printf(SETTING_PREFIX "%s", setting->name);
    setenv(name, value, true);
    return true;
}

int run_options_read(int argc, char **argv, int *status)
{
    char names[SETTING_COUNT][NAME_BYTES] = {0};
    struct option options[SETTING_COUNT + 2] = {[SETTING_COUNT] = {"help", no_argument, NULL, 'h'}};
    for (int i = 0; i < SETTING_COUNT; i++) {
        for (int at = 0; setting_table[i].name[at]; at++)
            names[i][at] =
                setting_table[i].name[at] == '_' ? '-' : tolower(setting_table[i].name[at]);
        options[i] = (struct option){names[i], required_argument, NULL, FIRST_SETTING + i};
    }

    *status = STATUS_ERROR;
    optind = 0;
    for (int found; (found = getopt_long(argc, argv, "+:ho:", options, NULL)) != -1;) {
        if (found == 'h') {
            print_help(options);
            *status = STATUS_FINE;
            return 0;
        }
        if (found == '?' || found == ':') {
            char letter[] = {'-', (char)optopt, 0};
            complain("%s %s; see gpumemtrace run --help",
                     optopt > 0 && optopt < FIRST_SETTING ? letter : argv[optind - 1],
                     found == ':' ? "needs a value" : "is not an option of run");
            return 0;
        }
        int index = found == 'o' ? 0 : found - FIRST_SETTING;
        if (!set(&setting_table[index], names[index], optarg))
            return 0;
    }
    if (optind < argc)
        return optind;
    complain("run needs a command, as in: gpumemtrace run ./app");
    return 0;
}
