/* Runs the interpreter of the shared library in argv[1], which it opens late and closes again. */
#include "common.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
    REQUIRE(library);
    int (*run)(int, char **) = dlsym(library, "Py_BytesMain");
    int status = run(argc - 2, argv + 2);
    dlclose(library);
    hold(1);
    return status;
}
