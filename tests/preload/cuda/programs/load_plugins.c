/* Loads each plugin privately, as Python does, and lets the n-th allocate n thousand bytes. */
#include <dlfcn.h>
#include <stddef.h>

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        void *plugin = dlopen(arguments[i], RTLD_NOW | RTLD_LOCAL);
        int (*use_runtime)(size_t) = plugin ? dlsym(plugin, "use_runtime") : NULL;
        if (!use_runtime || !use_runtime(1000 * i))
            return i;
    }
    return 0;
}
