#include "preload/loader/router.h"

#include "preload/loader/symbols.h"

#include <dlfcn.h>

extern __attribute__((visibility("hidden"))) dlsym_route *__start_dlsym_routes[],
    *__stop_dlsym_routes[];

/* RTLD_NEXT and RTLD_DEFAULT depend on the return address. */
struct detour route_dlsym(const void *caller, void *handle, const char *name);
TRAMPOLINE(dlsym, route_dlsym);

struct detour route_dlsym(const void *caller, void *handle, const char *name)
{
    struct detour detour = {0};
    for (dlsym_route **route = __start_dlsym_routes; name && route < __stop_dlsym_routes; route++)
        if ((*route)(caller, handle, name, &detour))
            return detour;
    return (struct detour){.forward = REAL(dlsym)};
}
