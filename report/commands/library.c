#include "report/commands/library.h"

#include "common/arch/arch.h"
#include "report/base/memory.h"
#include "report/base/message.h"
#include "report/base/words.h"

#include <libgen.h>
#include <string.h>

char *companion_path(const char *name)
{
    static const char *const places[] = {".", "../lib", "../lib64", ("../lib/" ARCH_TRIPLET)};
    SCOPED char *command = realpath("/proc/self/exe", NULL);
    const char *folder = command ? dirname(command) : ".";
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        SCOPED char *candidate = string_printf("%s/%s/%s", folder, places[i], name);
        char *path = realpath(candidate, NULL);
        if (path)
            return path;
    }
    complain("cannot find %s in %s or %s/../lib", name, folder, folder);
    return NULL;
}

static void prepend(const char *name, const char *entry)
{
    const char *rest = getenv(name);
    SCOPED char *list = string_printf("%s%s%s", entry, rest && *rest ? ":" : "", rest ?: "");
    setenv(name, list, true);
}

void library_preload(const char *path)
{
    if (!strchr(path, ' ')) {
        prepend("LD_PRELOAD", path);
        return;
    }
    /* A space separates the entries of LD_PRELOAD, but not those of the search path. */
    SCOPED char *copy = string_printf("%s", path);
    prepend("LD_LIBRARY_PATH", dirname(copy));
    prepend("LD_PRELOAD", path_name(path));
}
