/* Loads plugin.c in the way that is named. */
#include "tests/preload/process/programs/common.h"

#include <dlfcn.h>

enum { MAX_PLUGINS = 100 };

static void *(*allocators[MAX_PLUGINS])(size_t);
static _Atomic int loaded;
static int wanted;

static void *use_each_plugin(void *unused)
{
    for (int used = 0; used < wanted; usleep(100))
        for (churn(10); used < loaded; used++)
            allocators[used](10);
    return unused;
}

static void load_many(char **paths)
{
    pthread_t threads[] = {start(use_each_plugin), start(use_each_plugin), start(use_each_plugin)};
    for (; loaded < wanted; loaded++)
        REQUIRE(allocators[loaded] = dlsym(dlopen(paths[loaded], RTLD_NOW), "plugin_allocate"));
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

SITE void swap_blocks(void *plugin)
{
    void *(*allocate)(size_t) = dlsym(plugin, "plugin_allocate");
    void (*release)(void *) = dlsym(plugin, "plugin_free");
    for (int i = 0; i < 10000; i++) {
        release(malloc(1000));
        free(allocate(1000));
    }
}

int main(int argc, char **argv)
{
    wanted = argc - 2;
    if (IS("many"))
        load_many(argv + 2);
    if (IS("deepbind"))
        swap_blocks(dlopen(argv[2], RTLD_NOW | RTLD_DEEPBIND));
    if (IS("sibling")) {
        void *(*open_there)(const char *) = dlsym(dlopen(argv[2], RTLD_NOW), "plugin_open");
        REQUIRE(!dlopen("libsibling.so", RTLD_NOW) && open_there("libsibling.so"));
    }
    if (IS("open"))
        REQUIRE(dlopen(argv[2], RTLD_NOW));
    hold(111);
}
