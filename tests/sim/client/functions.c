#include "tests/sim/client/functions.h"

#include <dlfcn.h>
#include <stddef.h>

static void ignore_label(const char *label)
{
    (void)label;
}

static void ignore_permit(void)
{
}

static void *find(void *driver, enum route route, const char *base_name, const char *export,
                  int version)
{
    if (route == ROUTE_DLSYM)
        return dlsym(driver, export);
    __typeof__(cuGetProcAddress_v2) *look_up = dlsym(driver, "cuGetProcAddress_v2");
    void *function = NULL;
    if (look_up && route == ROUTE_LOOK_UP_V1) {
        __typeof__(cuGetProcAddress) *first_form = NULL;
        look_up("cuGetProcAddress", (void **)&first_form, 11030, 0, NULL);
        if (first_form)
            first_form(base_name, &function, version, 0);
    } else if (look_up) {
        bool twins = route == ROUTE_LOOK_UP_PER_THREAD;
        look_up(base_name, &function, version,
                twins ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0, NULL);
    }
    return function;
}

const char *driver_functions_load(struct driver_functions *functions, enum route route)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!driver)
        return "libcuda.so.1";
#define LOAD(name, suffix, version)                                                        \
    if (!(functions->name = find(driver, route, "cu" #name, "cu" #name #suffix, version))) \
        return "cu" #name;
    DRIVER_FUNCTIONS(LOAD)
#undef LOAD
    void (*label)(const char *) = dlsym(driver, "gpusim_label");
    void (*permit)(void) = dlsym(driver, "gpusim_permit_context");
    functions->label = label ? label : ignore_label;
    functions->permit_context = permit ? permit : ignore_permit;
    return NULL;
}
