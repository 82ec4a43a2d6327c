/* Loads each argument into a scope of its own, as Python would, and has it make tensors. */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    void *runtime = dlopen("libcudart.so.13", RTLD_NOW);
    for (int i = 1; runtime && i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        int (*make_tensors)(void *) = library ? dlsym(library, "make_tensors") : NULL;
        if (!make_tensors || make_tensors(dlsym(runtime, "cudaMalloc")) != 0)
            return 1;
    }
    return !runtime;
}
