/* gpumemtrace run: starts a command as the root of a run, and outlives it to print the report. */
#include "common/run.h"
#include "common/patience.h"
#include "common/run_directory.h"
#include "common/system.h"
#include "report/base/memory.h"
#include "report/base/message.h"
#include "report/commands/commands.h"
#include "report/commands/library.h"
#include "report/commands/run/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* As a shell gives them. */
enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNALLED = 128 };

/* The child settles the run, which is named after its pid, in memory that it shares with us. */
struct launch {
    struct settings settings;
    struct run run;
    char stem[PATH_MAX];
    int first_number;
    bool has_failed;
};

struct signal_state {
    sigset_t mask;
    struct sigaction on_child;
};

static void create_run(struct launch *launch, const char *program)
{
    TEXT_BUFFER(messages, 3 * PATH_MAX);
    struct run *run = &launch->run;
    settings_read(environ, &launch->settings, &messages);
    run_create(environ, &launch->settings, program, run, &messages);
    run->is_supervised = true;
    if (!run->is_quiet)
        system_print(STDERR_FILENO, messages.bytes, messages.length);

    struct text stem = text_in(launch->stem, sizeof launch->stem);
    run_capture_stem(run->directory, &stem);
    launch->first_number = ending_next_number(launch->stem);
}

static __attribute__((noreturn)) void become_root(struct launch *launch, char **command,
                                                  const char *library,
                                                  const struct signal_state *original)
{
    /* SIGKILL is the one signal that cannot be forwarded. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    create_run(launch, command[0]);
    TEXT_BUFFER(variable, RUN_VARIABLE_BYTES);
    run_export(&launch->run, &launch->settings, &variable);
    putenv(variable.bytes);
    library_preload(library);
    sigaction(SIGCHLD, &original->on_child, NULL);
    sigprocmask(SIG_SETMASK, &original->mask, NULL);
    execvp(command[0], command);

    int error = errno;
    complain("cannot run %s: %s", command[0], strerror(error));
    launch->has_failed = true;
    if (!launch->settings.output[0])
        rmdir(launch->run.directory);
    _exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

/* All but those of job control, which stop and continue us together with the command. */
static sigset_t awaited_signals(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGTSTP);
    sigdelset(&signals, SIGTTIN);
    sigdelset(&signals, SIGTTOU);
    return signals;
}

static bool should_forward(const siginfo_t *info, pid_t root)
{
    /* A terminal signals its whole foreground group, but tells only the leader of a hang-up. */
    if (info->si_code == SI_KERNEL)
        return getpgid(root) != getpgrp() || (info->si_signo == SIGHUP && getsid(0) == getpid());
    return info->si_pid != root;
}

/* Whoever is at their other ends must see the command close them. */
static void release_input_and_output(void)
{
    int nothing = open("/dev/null", O_RDWR);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    if (nothing > STDOUT_FILENO)
        close(nothing);
}

/* Also reaps the orphans that fall to a container's first process. */
static int supervise(pid_t root, const sigset_t *signals)
{
    for (;;) {
        siginfo_t info;
        if (sigwaitinfo(signals, &info) < 0)
            continue;
        if (info.si_signo != SIGCHLD && should_forward(&info, root))
            kill(root, info.si_signo);
        int status;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
            if (ended == root)
                return status;
    }
}

/* Records the root's ending in the refuge, if it has moved there. */
static bool end_in_refuge(const struct launch *launch, int wait_status, struct text *refuge)
{
    if (!run_refuge_find(environ, launch->run.id, refuge))
        return false;
    SCOPED char *stem = string_printf("%s%s", refuge->bytes, strrchr(launch->stem, '/'));
    ending_record(stem, 0, wait_status);
    return ending_next_number(stem) > 0;
}

/* Records how the root ended. Returns the directory to report on, which may be `refuge`. */
static const char *conclude(const struct launch *launch, const char *program, int wait_status,
                            struct text *refuge)
{
    bool has_moved = end_in_refuge(launch, wait_status, refuge);
    if (ending_next_number(launch->stem) > launch->first_number)
        ending_record(launch->stem, launch->first_number, wait_status);
    else if (has_moved)
        return refuge->bytes;
    else if (access(launch->run.directory, F_OK) == 0)
        complain("%s was not profiled itself; `gpumemtrace doctor %s` says why", program, program);
    return launch->run.directory;
}

static void report(const struct launch *launch, const char *directory)
{
    sigset_t stoppers;
    sigemptyset(&stoppers);
    sigaddset(&stoppers, SIGINT);
    sigprocmask(SIG_UNBLOCK, &stoppers, NULL);
    if (launch->settings.report != REPORT_OFF && !launch->run.is_quiet)
        exit_report(directory, launch->run.id);
}

/* In a process of its own, so that nothing that befalls it changes or holds up our status. */
static void finish(const struct launch *launch, const char *program, int wait_status)
{
    if (launch->has_failed || !launch->run.directory[0])
        return;
    pid_t reporter = fork();
    if (reporter == 0) {
        TEXT_BUFFER(refuge, PATH_MAX);
        report(launch, conclude(launch, program, wait_status, &refuge));
        exit(STATUS_FINE);
    }
    if (patience_wait_for_child(reporter, NULL))
        return;
    TEXT_BUFFER(line, 2 * PATH_MAX);
    text_format(&line, "gpumemtrace: the report was not finished; run: gpumemtrace report %q\n",
                launch->run.directory);
    system_print(STDERR_FILENO, line.bytes, line.length);
}

int command_run(int argc, char **argv)
{
    int status, first = run_options_read(argc, argv, &status);
    if (!first)
        return status;
    SCOPED char *library = companion_path(LIBRARY_NAME);
    if (!library)
        return STATUS_ERROR;
    struct launch *launch =
        mmap(NULL, sizeof *launch, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (launch == MAP_FAILED)
        out_of_memory();

    struct signal_state original;
    sigset_t signals = awaited_signals();
    sigprocmask(SIG_BLOCK, &signals, &original.mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original.on_child);
    pid_t root = fork();
    if (root == 0)
        become_root(launch, argv + first, library, &original);
    if (root < 0) {
        complain("cannot start %s: %s", argv[first], strerror(errno));
        return STATUS_CANNOT_RUN;
    }
    release_input_and_output();
    status = supervise(root, &signals);
    finish(launch, argv[first], status);
    return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
}
