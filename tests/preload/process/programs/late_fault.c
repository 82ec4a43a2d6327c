/* Exits with 3. Another thread goes wrong, as named, once the exit report has a process. Without
 * the profiler that never happens. */
#include "common.h"

#include <glob.h>

static bool has_a_child(void)
{
    glob_t lists;
    REQUIRE(glob("/proc/self/task/*/children", 0, NULL, &lists) == 0);
    bool found = false;
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        int descriptor = open(lists.gl_pathv[i], O_RDONLY);
        found |= read(descriptor, &(char){0}, 1) == 1;
        close(descriptor);
    }
    globfree(&lists);
    return found;
}

static void *go_wrong(void *way)
{
    while (!has_a_child())
        usleep(200);
    if (strcmp(way, "abort") == 0)
        abort();
    if (strcmp(way, "_exit") == 0)
        _exit(1);
    *(volatile int *)8 = 0; // NOLINT(*NullDereference,*FixedAddressDereference)
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    REQUIRE(argc == 2 && pthread_create(&thread, NULL, go_wrong, argv[1]) == 0);
    return 3;
}
