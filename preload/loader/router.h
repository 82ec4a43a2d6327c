/* Lets hooks answer a program's dlsym. Any thread. */
#pragma once

#include "preload/arch/arch.h"

/* It returns true, and fills in the detour, for a look-up that is not to go on unchanged. */
typedef bool dlsym_route(const void *caller, void *handle, const char *name, struct detour *detour);

/* The linker gathers the routes, so they work before any constructor has run. */
#define DLSYM_ROUTE(route) \
    __attribute__((used, section("dlsym_routes"))) static dlsym_route *route##_line = route
