/* Opens each plugin in turn, leaks 1000 bytes plus its place from it, prints where it was, and
 * closes it. It changes directory between the load and the first call. */
#include "common.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#ifdef WITHOUT_FIND_OBJECT
/* Stands for a glibc older than 2.35. */
int _dl_find_object(void *address, struct dl_find_object *result)
{
    (void)address, (void)result;
    return -1;
}
#endif

int main(int argc, char **argv)
{
    int home = open(".", O_RDONLY);
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW);
        REQUIRE(plugin && chdir("/") == 0);
        void *(*leak)(size_t) = dlsym(plugin, "leak");
        KEEP(leak(1000 + i));
        printf("%p\n", leak);
        REQUIRE(dlclose(plugin) == 0 && fchdir(home) == 0);
    }
}
