/* Examines what does not depend on a GPU: the library, settings, unwinder, Python, other tools. */
#include "report/commands/doctor/doctor.h"

#include "common/settings.h"
#include "common/system.h"
#include "common/text.h"
#include "report/base/memory.h"
#include "report/base/words.h"
#include "report/commands/library.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Those of preload/stack/python/layout.h. */
enum { OLDEST_PYTHON = 9, NEWEST_PYTHON = 15 };

static void examine_library(void)
{
    SCOPED char *path = companion_path(LIBRARY_NAME);
    if (path)
        return diagnose(VERDICT_OK, "library", "%s", path);
    diagnose(VERDICT_PROBLEM, "library", "libgpumemtrace.so is not beside this command");
    prescribe("Run make, or make install.");
}

static void examine_settings(void)
{
    static struct settings settings;
    TEXT_BUFFER(warnings, 4096);
    settings_read(environ, &settings, &warnings);
    for (char *rest = warnings.bytes, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            diagnose(VERDICT_NOTE, "settings", "%s",
                     line + (starts_with(line, "gpumemtrace: ") ? strlen("gpumemtrace: ") : 0));
    if (!*settings.output && access(".", W_OK | X_OK) != 0) {
        diagnose(VERDICT_NOTE, "settings", "no run directory can be made here: %s",
                 strerror(errno));
        prescribe("Runs will go to $TMPDIR. GPUMEMTRACE_OUTPUT names another place.");
    }
}

static void examine_libunwind(void)
{
    SCOPED char *path = loader_find("libunwind.so.8");
    if (path)
        return diagnose(VERDICT_OK, "libunwind", "%s", path);
    diagnose(VERDICT_NOTE, "libunwind", "the loader finds no libunwind.so.8");
    prescribe("Only GPUMEMTRACE_UNWIND=libunwind needs it: apt install libunwind8");
}

static void examine_python(void)
{
    SCOPED char *line = output_of("python3 -I -S -V");
    if (!line || !starts_with(line, "Python 3."))
        return diagnose(VERDICT_NOTE, "Python", "no python3 on PATH; only Python programs need it");
    line[strcspn(line, "\n")] = 0;
    char *rest;
    long minor = strtol(line + strlen("Python 3."), &rest, 10);
    bool is_preview = strpbrk(rest, "ab");
    if (minor >= OLDEST_PYTHON && minor <= NEWEST_PYTHON && !is_preview)
        return diagnose(VERDICT_OK, "Python", "%s; stacks will have its frames", line);
    diagnose(VERDICT_NOTE, "Python", "%s; stacks will have native frames only", line);
    prescribe("Python's own frames need CPython 3.%d to 3.%d, and not an alpha or a beta.",
              OLDEST_PYTHON, NEWEST_PYTHON);
}

/* True if the list names a library other than ours. */
static bool examine_tool(const char *source, const char *list, const char *advice)
{
    SCOPED char *copy = string_printf("%s", list ?: "");
    bool is_found = false;
    for (char *rest = copy, *entry; (entry = strsep(&rest, ": \n"));) {
        if (*entry && strcmp(path_name(entry), LIBRARY_NAME) != 0) {
            diagnose(VERDICT_NOTE, "other tools", "%s names %s", source, entry);
            is_found = true;
        }
    }
    if (is_found)
        prescribe("%s", advice);
    return is_found;
}

static void examine_other_tools(void)
{
    static const char *const variables[][2] = {
        {"LD_PRELOAD", "Put libgpumemtrace.so first, as gpumemtrace run does."},
        {"LD_AUDIT", "An auditor can rebind our hooks; unset it if figures are missing."},
        {"NVTX_INJECTION64_PATH", "NVTX ranges will not become scopes until it is unset."},
        {"CUDA_INJECTION64_PATH", "That profiler's own GPU memory will show as unexplained."},
    };
    char system_wide[4096] = "";
    system_read_file("/etc/ld.so.preload", system_wide, sizeof system_wide);
    bool is_found = examine_tool("/etc/ld.so.preload", system_wide,
                                 "These load after LD_PRELOAD, so our hooks still come first.");
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        is_found |= examine_tool(variables[i][0], getenv(variables[i][0]), variables[i][1]);
    if (!is_found)
        diagnose(VERDICT_OK, "other tools", "no other preload or profiler is set up");
}

void examine_host(void)
{
    examine_library();
    examine_settings();
    examine_libunwind();
    examine_python();
    examine_other_tools();
}
