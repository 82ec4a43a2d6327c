#include "report/commands/doctor/trial.h"

#include "common/settings.h"
#include "report/analysis/filters.h"
#include "report/base/message.h"
#include "report/base/words.h"
#include "report/commands/library.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* A driver that has to wake several GPUs can take tens of seconds to start. */
enum { PATIENCE_SECONDS = 60, KILL_PATIENCE_SECONDS = 5 };

static void forget_our_settings(void)
{
    for (char **entry = environ; *entry;) {
        SCOPED char *name = string_printf("%.*s", (int)strcspn(*entry, "="), *entry);
        if (strchr(*entry, '=') && starts_with(name + (*name == '_'), SETTING_PREFIX))
            unsetenv(name);
        else
            entry++;
    }
}

/* Other preloads stay, since they are a part of the machine. */
static void forget_our_preload(void)
{
    SCOPED char *old = string_printf("%s", getenv("LD_PRELOAD") ?: "");
    SCOPED char *kept = allocate(strlen(old) + 2, 1);
    char *end = kept;
    for (char *rest = old, *entry; (entry = strsep(&rest, ": "));)
        if (*entry && strcmp(path_name(entry), LIBRARY_NAME) != 0)
            end += sprintf(end, "%s%s", *kept ? ":" : "", entry);
    setenv("LD_PRELOAD", kept, true);
}

void trials_init(void)
{
    forget_our_settings();
    forget_our_preload();
    /* Or the driver would keep the compiled kernel in the user's home. */
    setenv("CUDA_CACHE_DISABLE", "1", true);
    signal(SIGCHLD, SIG_DFL);
}

/* After every other preload, where a library that the program was linked with would be. */
static void link_with(const char *library)
{
    SCOPED char *others = string_printf("%s", getenv("LD_PRELOAD") ?: "");
    unsetenv("LD_PRELOAD");
    library_preload(library);
    if (*others)
        library_preload(others);
}

static void profile_into(const char *folder, const char *library)
{
    SCOPED char *pattern = allocate(2 * strlen(folder) + 1, 1);
    for (char *end = pattern; *folder; folder++)
        end += sprintf(end, *folder == '%' ? "%%%%" : "%c", *folder);
    setenv(SETTING_PREFIX "OUTPUT", pattern, true);
    setenv(SETTING_PREFIX "REPORT", "off", true);
    library_preload(library);
}

static __attribute__((noreturn)) void become_program(const char *program, const char *library,
                                                     const struct route *route, const char *folder)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    int log = open(string_printf("%s/log", folder), O_WRONLY | O_CREAT, 0600);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    if (strcmp(route->name, "linked") == 0)
        link_with(route->runtime ?: "libcuda.so.1");
    if (library)
        profile_into(folder, library);
    execl(program, program, string_printf("%s/figures", folder), route->name, route->runtime, NULL);
    fprintf(stderr, "cannot run %s: %s\n", program, strerror(errno));
    _exit(EXIT_FAILURE);
}

/* False if the time ran out, or we were told to stop. That signal is left pending. */
static bool await(pid_t child, const sigset_t *signals, int seconds, int *status)
{
    while (waitpid(child, status, WNOHANG) != child) {
        int signal = sigtimedwait(signals, NULL, &(struct timespec){.tv_sec = seconds});
        if (signal > 0 && signal != SIGCHLD)
            return raise(signal), false;
        if (signal < 0 && errno == EAGAIN)
            return false;
    }
    return true;
}

static void explain_failure(const char *folder, int status, struct trial *trial)
{
    SCOPED char *path = string_printf("%s/log", folder);
    char last_line[400] = "", line[sizeof last_line];
    FILE *log = fopen(path, "r");
    while (log && fgets(line, sizeof line, log))
        if (*line != '\n')
            snprintf(last_line, sizeof last_line, "%.*s", (int)strcspn(line, "\n"), line);
    if (log)
        fclose(log);
    bool has_no_room = WIFEXITED(status) && WEXITSTATUS(status) == VERIFY_NO_ROOM;
    trial->end = has_no_room ? TRIAL_NO_ROOM : TRIAL_FAILED;
    snprintf(trial->why, sizeof trial->why, "%s",
             WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
             : *last_line        ? last_line
                                 : "it ended early, and said nothing");
}

static bool read_figures(const char *folder, struct figures *figures)
{
    SCOPED char *path = string_printf("%s/figures", folder);
    FILE *file = fopen(path, "r");
    bool is_read = file && fread(figures, sizeof *figures, 1, file) == 1;
    if (file)
        fclose(file);
    return is_read;
}

static void gather(const char *folder, bool is_profiled, int status, struct trial *trial)
{
    if (status != 0 || !read_figures(folder, &trial->figures))
        return explain_failure(folder, status, trial);
    if (is_profiled && !(run_load(&trial->run, folder, &(struct load_options){0}) &&
                         !trial->run.has_unreadable_capture)) {
        trial->end = TRIAL_FAILED;
        snprintf(trial->why, sizeof trial->why, "it left no capture that can be read");
    }
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

/* Those that would end the command while the folder exists, and the child's. */
static sigset_t held_signals(void)
{
    static const int stoppers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(stoppers); i++) {
        struct sigaction action;
        if (sigaction(stoppers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, stoppers[i]);
    }
    return signals;
}

void trial_run(const char *program, const char *library, const struct route *route,
               struct trial *trial)
{
    *trial = (struct trial){0};
    sigset_t signals = held_signals(), original;
    sigprocmask(SIG_BLOCK, &signals, &original);
    const char *temporary = environment_get(environ, "TMPDIR") ?: "/tmp";
    SCOPED char *folder = string_printf("%s/gpumemtrace-verify.XXXXXX", temporary);
    if (!mkdtemp(folder)) {
        complain("cannot make a folder in %s: %s; set TMPDIR", temporary, strerror(errno));
        exit(STATUS_ERROR);
    }
    int status;
    pid_t child = fork();
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &original, NULL);
        become_program(program, library, route, folder);
    } else if (child < 0) {
        complain("cannot start %s: %s", program, strerror(errno));
        rmdir(folder);
        exit(STATUS_ERROR);
    } else if (await(child, &signals, PATIENCE_SECONDS, &status)) {
        gather(folder, library, status, trial);
    } else {
        /* A process that is stuck in the kernel's driver may not even die. */
        kill(child, SIGKILL);
        sigset_t of_child;
        sigemptyset(&of_child);
        sigaddset(&of_child, SIGCHLD);
        await(child, &of_child, KILL_PATIENCE_SECONDS, &status);
        trial->end = TRIAL_HUNG;
        snprintf(trial->why, sizeof trial->why, "it did not end within %d s", PATIENCE_SECONDS);
    }
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    sigprocmask(SIG_SETMASK, &original, NULL);
}

void trial_deinit(struct trial *trial)
{
    run_discard(&trial->run);
}
