/* A library that finds its thread's state as CPython 3.15 does, and fails if it is asked while the
 * loader is already at work for that thread. Its copies serve as plugins with thread-local storage,
 * which make the loader grow the thread's table. */
#include "common.h"

#include <dlfcn.h>
#include <stdbool.h>

void _PyEval_EvalFrameDefault(char **plugins);

#ifdef MAIN
int main(int argc, char **argv)
{
    REQUIRE(argc > 1);
    _PyEval_EvalFrameDefault(argv + 1);
}
#else
const unsigned long Py_Version = 0x030f00f0;
static __thread void *volatile state;
static volatile bool is_in_loader, was_asked;

void *PyGILState_GetThisThreadState(void)
{
    REQUIRE(!is_in_loader);
    was_asked = true;
    return state;
}

int Py_IsFinalizing(void)
{
    return 0;
}

void *touch(void)
{
    return state;
}

void _PyEval_EvalFrameDefault(char **plugins)
{
    for (; *plugins; plugins++) {
        void *plugin = dlopen(*plugins, RTLD_NOW);
        REQUIRE(plugin);
        void *(*touch_plugin)(void) = dlsym(plugin, "touch");
        is_in_loader = true;
        touch_plugin();
        is_in_loader = false;
    }
    was_asked = false;
    hold(1001);
    REQUIRE(was_asked);
}
#endif
