/* Asks other programs. The shipped command is static, and loading the machine's libraries into it
 * would mix two versions of libc. */
#include "report/commands/doctor/doctor.h"

#include "report/base/memory.h"

#include <stdio.h>
#include <string.h>

char *output_of(const char *command)
{
    SCOPED char *quiet = string_printf("%s 2>/dev/null </dev/null", command);
    FILE *pipe = popen(quiet, "r");
    if (!pipe)
        return NULL;
    char output[16384];
    output[fread(output, 1, sizeof output - 1, pipe)] = 0;
    return pclose(pipe) == 0 ? string_printf("%s", output) : NULL;
}

char *loader_find(const char *soname)
{
    SCOPED char *command = string_printf("LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD=%s /bin/sh", soname);
    SCOPED char *lead = string_printf("\t%s => ", soname);
    SCOPED char *listing = output_of(command);
    const char *path = listing ? strstr(listing, lead) : NULL;
    const char *end = path ? strstr(path += strlen(lead), " (0x") : NULL;
    return end ? string_printf("%.*s", (int)(end - path), path) : NULL;
}
