#include "report/symbols/fortran.h"

#include "report/base/memory.h"
#include "report/base/words.h"

#include <ctype.h>
#include <string.h>

char *fortran_name(const char *name)
{
    if (strpbrk(name, ":<("))
        return NULL;
    if (strcmp(name, "MAIN__") == 0 || strcmp(name, "_QQmain") == 0)
        return string_printf("MAIN");
    const char *gnu = starts_with(name, "__") ? strstr(name + 2, "_MOD_") : NULL;
    if (gnu)
        return string_printf("%.*s::%s", (int)(gnu - name - 2), name + 2, gnu + strlen("_MOD_"));
    const char *intel = ends_with(name, "_") ? strstr(name, "_mp_") : NULL;
    const char *procedure = intel ? intel + strlen("_mp_") : "";
    if (*procedure)
        return string_printf("%.*s::%.*s", (int)(intel - name), name, (int)strlen(procedure) - 1,
                             procedure);
    if (!starts_with(name, "_QM") && !starts_with(name, "_QF") && !starts_with(name, "_QP"))
        return NULL;
    /* A capital begins each scope, and the names are in lower case. */
    char *path = allocate(2 * strlen(name), 1), *out = path;
    for (name += strlen("_QM"); *name; name++)
        if (!isupper((unsigned char)*name))
            *out++ = *name;
        else if (out > path)
            out = stpcpy(out, "::");
    return path;
}
