/* Finishes the capture before an exec, and takes that back if the exec fails. libc's exec functions
 * call each other directly, so each needs its own hook. */
#include "preload/loader/symbols.h"
#include "preload/process/finish.h"
#include "preload/runtime/recorder.h"

#include <alloca.h>
#include <errno.h>
#include <stdarg.h>
#include <unistd.h>

typedef char *const *strings;

#if !__GLIBC_PREREQ(2, 34)
int execveat(int folder, const char *path, strings arguments, strings environment, int flags);
#endif

#define EXEC_HOOK(name, parameters, ...)      \
    EXPORT int name parameters                \
    {                                         \
        if (!REAL(name)) {                    \
            errno = ENOSYS;                   \
            return -1;                        \
        }                                     \
        bool is_finished = finish_for_exec(); \
        int result = REAL(name)(__VA_ARGS__); \
        if (is_finished)                      \
            recorder_resume();                \
        return result;                        \
    }

EXEC_HOOK(execv, (const char *path, char *const list[]), path, list)
EXEC_HOOK(execvp, (const char *file, char *const list[]), file, list)
EXEC_HOOK(execve, (const char *path, char *const list[], char *const env[]), path, list, env)
EXEC_HOOK(execvpe, (const char *file, char *const list[], char *const env[]), file, list, env)
EXEC_HOOK(fexecve, (int program, char *const list[], char *const env[]), program, list, env)
EXEC_HOOK(execveat,
          (int folder, const char *path, char *const list[], char *const env[], int flags), folder,
          path, list, env, flags)

typedef int exec_function(const char *, strings, strings);

static int exec_listed(exec_function *exec, const char *path, const char *first, va_list rest,
                       bool has_environment)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    while (va_arg(counted, char *))
        count++;
    va_end(counted);

    char **list = alloca((count + 1) * sizeof *list);
    list[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        list[i] = va_arg(rest, char *);
    return exec(path, list, has_environment ? va_arg(rest, strings) : environ);
}

#define LISTED_HOOK(name, exec, has_environment)                            \
    EXPORT int name(const char *path, const char *first, ...)               \
    {                                                                       \
        va_list rest;                                                       \
        va_start(rest, first);                                              \
        int result = exec_listed(exec, path, first, rest, has_environment); \
        va_end(rest);                                                       \
        return result;                                                      \
    }

LISTED_HOOK(execl, execve, false)
LISTED_HOOK(execle, execve, true)
LISTED_HOOK(execlp, execvpe, false)
