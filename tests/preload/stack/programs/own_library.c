/* With SHIPPED, a library that takes a system library's name. Without, a program that opens the
 * names it is given through its run path and requires each to be such a library. */
#ifdef SHIPPED
const int is_shipped = 1;
#else
#include "common.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
    hold(1001);
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        REQUIRE(library && dlsym(library, "is_shipped"));
    }
}
#endif
