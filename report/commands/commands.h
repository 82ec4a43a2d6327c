/* The subcommands. Each gets its own name as argv[0], and returns the exit status. One thread. */
#pragma once

/* X(name, function, job). One with no job is left out of the help. */
// clang-format off
#define COMMANDS(X) \
    X("run", command_run, "Run a program under the profiler") \
    X("report", command_report, "Report on a finished, killed or running run") \
    X("top", command_top, "Watch a running job") \
    X("diff", command_diff, "Show what grew and shrank between two runs") \
    X("check", command_check, "Hold a run against memory budgets") \
    X("doctor", command_doctor, "Say what this machine offers, and whether a program can be profiled") \
    X("exit-report", command_exit_report, NULL)
// clang-format on

#define X(name, function, job) int function(int argc, char **argv);
COMMANDS(X)
#undef X
