/* look_ups FORM: answers the requests on stdin, each "name version flags export" with tabs.
 *
 * For each it prints the result, the export that the pointer is, and the object that holds it. A
 * pointer outside the driver is called with zeros, and stands for the export that was named if
 * the call reached it. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int look_up_function(const char *, void **, int, uint64_t, int *);
typedef int any_function(long, long, long, long, long, long, long, long, long, long, long, long,
                         long, long, long, long);

int main(int count, char **arguments)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver || count != 2)
        return 2;
    look_up_function *look_up = dlsym(driver, arguments[1]);
    uint64_t (*calls)(const char *) = dlsym(driver, "gpusim_calls");
    ((int (*)(unsigned))dlsym(driver, "cuInit"))(0);
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        char *rest = line;
        const char *name = strsep(&rest, "\t");
        int version = atoi(strsep(&rest, "\t")), flags = atoi(strsep(&rest, "\t"));
        const char *export = strsep(&rest, "\n");
        void *function = NULL;
        int status = -1, result = look_up(name, &function, version, flags, &status);
        Dl_info place = {.dli_fname = "none", .dli_sname = "none"};
        if (function && dladdr(function, &place) && !strstr(place.dli_fname, "libcuda.so")) {
            uint64_t before = calls(export);
            ((any_function *)function)(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
            place.dli_sname = calls(export) > before ? export : "another";
        }
        printf("%d/%d %s %s\n", result, status, place.dli_sname, basename(place.dli_fname));
    }
    return 0;
}
