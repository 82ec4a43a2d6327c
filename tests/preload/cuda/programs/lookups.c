/* Prints what look-ups give, for comparison with a run without the profiler. Each argument is a
 * plugin to load locally and ask too. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int cumulative(void);
int cuMemFreeHost(void *address);
int link_in_chain(void);

int cumulative(void)
{
    return 1;
}

/* The program's own function with the name of one that the profiler hooks. */
int cuMemFreeHost(void *address)
{
    return address == NULL;
}

static void ask(const char *where, void *handle, const char *name)
{
    void *first = dlsym(handle, name), *second = dlsym(handle, name);
    const char *error = dlerror(), *reason = error ? strstr(error, "undefined symbol") : NULL;
    printf("%s %s: found %d, same %d, own %d, error %s", where, name, first != NULL,
           first == second, first == (void *)cumulative || first == (void *)cuMemFreeHost,
           reason ? reason : "none");
    printf(", then %s\n", dlerror() ? "again" : "cleared");
}

static void ask_all(const char *where, void *handle)
{
    static const char *const names[] = {
        "cumulative",    "cuMemFreeHost",       "cuInit",     "cuMemAlloc_v2",
        "cuMemAlloc_v9", "cudaMalloc",          "cu",         "puts",
        "absent",        "cuGetProcAddress_v2", "cuMemAlloc",
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        ask(where, handle, names[i]);
}

int main(int argc, char **argv)
{
    printf("chain %d\n", link_in_chain());
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        if (!plugin)
            return 1;
        ask_all("plugin", plugin);
        int (*probe)(void) = dlsym(plugin, "probe_from_plugin");
        printf("the plugin finds the driver: %d\n", probe ? probe() : -1);
    }
    ask_all("default", RTLD_DEFAULT);
    ask_all("next", RTLD_NEXT);
    ask_all("program", dlopen(NULL, RTLD_NOW));
    return 0;
}
