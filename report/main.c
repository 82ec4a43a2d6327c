/* The gpumemtrace command: finds the subcommand and hands over. */
#include "report/base/memory.h"
#include "report/base/message.h"
#include "report/commands/commands.h"
#include "report/commands/library.h"

#include <string.h>

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *job;
} commands[] = {
#define X(name, function, job) {name, function, job},
    COMMANDS(X)
#undef X
};

static void print_help(FILE *out)
{
    fputs("Usage: gpumemtrace COMMAND [OPTION...]\n\n"
          "Shows who holds a program's GPU and host memory.\n\nCommands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (commands[i].job)
            fprintf(out, "  %-11s %s\n", commands[i].name, commands[i].job);
    fputs("\nOptions:\n  --lib-path  Print the library's path, for LD_PRELOAD\n"
          "  --version   Print the version\n"
          "\nStart with: gpumemtrace run ./app\nEach command has its own --help.\n",
          out);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return STATUS_ERROR;
    }
    const char *name = argv[1];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
        print_help(stdout);
        return STATUS_FINE;
    }
    if (strcmp(name, "--version") == 0) {
        puts("gpumemtrace " GPUMEMTRACE_VERSION);
        return STATUS_FINE;
    }
    if (strcmp(name, "--lib-path") == 0) {
        SCOPED char *path = companion_path(LIBRARY_NAME);
        return path && puts(path) >= 0 ? STATUS_FINE : STATUS_ERROR;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);
    if (*name == '-')
        complain("unknown option \"%s\"; see gpumemtrace --help", name);
    else
        complain("unknown command \"%s\"; see gpumemtrace --help. If it is the program to "
                 "profile, put \"run\" before it",
                 name);
    return STATUS_ERROR;
}
