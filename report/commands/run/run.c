/* gpumemtrace run: starts a command as the root of a run, and outlives it to print the report. */
#include "common/run.h"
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
        fputs(messages.bytes, stderr);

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

static void finish(const struct launch *launch, const char *program, int wait_status)
{
    const struct run *run = &launch->run;
    if (launch->has_failed || !run->directory[0])
        return;
    if (ending_next_number(launch->stem) == launch->first_number)
        complain("%s was not profiled itself; `gpumemtrace doctor %s` says why", program, program);
    ending_record(launch->stem, launch->first_number, wait_status);
    if (launch->settings.report == REPORT_OFF || run->is_quiet)
        return;
    /* In a process of its own, so that nothing that befalls the report changes our status. */
    pid_t reporter = fork();
    if (reporter == 0) {
        sigset_t stoppers;
        sigemptyset(&stoppers);
        sigaddset(&stoppers, SIGINT);
        sigprocmask(SIG_UNBLOCK, &stoppers, NULL);
        exit(exit_report(run->directory, run->id));
    }
    if (reporter > 0)
        waitpid(reporter, NULL, 0);
    else
        complain("cannot start the report (%s); run: gpumemtrace report %s", strerror(errno),
                 run->directory);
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
