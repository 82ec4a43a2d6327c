/* awkward TEXT: puts the text in a scope's label and a pool's name. A source file's name
 * holds awkward text too. */
#include "include/gpumemtrace.h"

#include <stdlib.h>

static void *volatile kept;

static void allocate(const char *text);

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    uint64_t first = 0, second = 0;
    gpumemtrace_scope_start(argv[1], &first);
    gpumemtrace_scope_start("straddling", &second);
    allocate(argv[1]);
    gpumemtrace_scope_end(first);
    return gpumemtrace_scope_end(second) != 0;
}

#line 1 "<b>a; \"b\"\n\377.c"
static __attribute__((noinline)) void allocate(const char *text)
{
    kept = malloc(1234567);
    if (gpumemtrace_track_allocation(text, 1, 7654321, -1, 0) != 0)
        exit(3);
}
