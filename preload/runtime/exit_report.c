#include "preload/runtime/exit_report.h"

#include "collector/inlet/queries.h"
#include "common/run_directory.h"
#include "common/system.h"
#include "preload/loader/symbols.h"
#include "preload/runtime/life.h"
#include "preload/runtime/spawn.h"
#include "preload/runtime/standard_error.h"

#include <fcntl.h>
#include <unistd.h>

/* The variables that the command is given. The rest, the preload above all, are left behind. */
static const char *const passed_names[] = {
    "TERM", "NO_COLOR", "COLUMNS",         "LANG",   "LC_ALL",      "LC_CTYPE",
    "TZ",   "HOME",     "LD_LIBRARY_PATH", "TMPDIR", RANK_VARIABLES};
enum { PASSED_COUNT = sizeof passed_names / sizeof *passed_names };

static bool is_wanted;
static char command_storage[PATH_MAX], folder_storage[PATH_MAX];
static char *environment[PASSED_COUNT + 1];
static char text_storage[3 * PATH_MAX];

/* The library's folder, with symbolic links to the library followed. */
static void add_library_folder(struct text *path)
{
    add_absolute_path(path, symbol_own_module()->l_name);
    int descriptor = SYS(openat, AT_FDCWD, path->bytes, O_PATH | O_CLOEXEC);
    TEXT_BUFFER(link, 32);
    text_format(&link, "/proc/self/fd/%d", descriptor);
    long length = SYS(readlinkat, AT_FDCWD, link.bytes, path->bytes, path->capacity - 1);
    SYS(close, descriptor);
    path->bytes[length > 0 ? (size_t)length : path->length] = 0;
    path->length = strrchr(path->bytes, '/') - path->bytes;
}

static void find_command(void)
{
    static const char *const places[] = {"/gpumemtrace", "/../bin/gpumemtrace",
                                         "/../../bin/gpumemtrace"};
    struct text path = text_in(command_storage, sizeof command_storage);
    add_library_folder(&path);
    size_t folder_length = path.length;
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        path.length = folder_length;
        text_add(&path, places[i]);
        if (SYS(faccessat, AT_FDCWD, path.bytes, X_OK) == 0)
            return;
    }
    command_storage[0] = 0;
}

void exit_report_init(bool is_root)
{
    static char storage[4 * PATH_MAX];
    is_wanted = is_root && settings.report == REPORT_STDERR && !run.is_supervised && !run.is_quiet;
    if (!is_wanted)
        return;
    find_command();
    if (SYS(getcwd, folder_storage, sizeof folder_storage) <= 0)
        folder_storage[0] = 0;
    struct text copies = text_in(storage, sizeof storage);
    for (size_t i = 0, count = 0; i < PASSED_COUNT; i++) {
        const char *value = environment_get(process_first_environment(), passed_names[i]);
        if (!value)
            continue;
        char *start = copies.bytes + copies.length;
        text_format(&copies, "%s=%s", passed_names[i], value);
        text_add_bytes(&copies, "", 1);
        if (!copies.is_cut)
            environment[count++] = start;
    }
}

bool exit_report_is_wanted(void)
{
    return is_wanted;
}

void exit_report_print(const char *directory, bool is_saved)
{
    char *arguments[] = {command_storage, "exit-report", (char *)directory, run.id, NULL};
    struct command command = {arguments, environment, folder_storage, standard_error()};
    bool is_readable = is_saved && SYS(faccessat, AT_FDCWD, directory, R_OK | X_OK) == 0;
    if (is_readable && command_storage[0] && spawn_and_wait(&command))
        return;

    struct text text = text_in(text_storage, sizeof text_storage);
    text_format(&text, "gpumemtrace: totals for pid %d\n", (int)SYS(getpid));
    if (query_totals(&text))
        text_add(&text, "  unknown: the profiler has stopped\n");
    const char *why = !command_storage[0] ? "is not beside the library"
                      : is_readable       ? "failed"
                                          : "may not read the run as this user";
    if (is_saved)
        text_format(&text, "The report command %s. To see the report, run: gpumemtrace report %q\n",
                    why, directory);
    system_print(standard_error(), text.bytes, text.length);
}
