#include "preload/runtime/environment.h"

#include "collector/base/pages.h"

#include <string.h>
#include <unistd.h>

bool environment_put(const char *entry)
{
    size_t count = 0, entry_bytes = strlen(entry) + 1, name_bytes = strcspn(entry, "=") + 1;
    while (environ && environ[count])
        count++;
    char **list = pages_map((count + 2) * sizeof *list + entry_bytes, PAGES_INHERITED);
    if (!list)
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], entry, name_bytes) != 0)
            list[kept++] = environ[i];
    list[kept] = memcpy(list + count + 2, entry, entry_bytes);
    environ = list;
    return true;
}
