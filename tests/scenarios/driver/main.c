/* scenario ROUTE NAME [NUMBER...]: runs one scenario and prints its book. Exits with 77 where there
 * is no GPU. Built with LINKED, the program is linked to the driver and has the route "linked". */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/scenarios/driver/scenario.h"

enum { EXIT_USAGE = 2, EXIT_SKIP = 77 };

struct driver_functions cu;
char **program_arguments;
int last_device;

static _Noreturn void stop(int status, const char *problem, const char *subject)
{
    fprintf(stderr, "scenario: %s: %s\n", problem, subject);
    exit(status);
}

void expect_result(CUresult result, CUresult expected, const char *call)
{
    const char *name = NULL;
    if (result == expected)
        return;
    cu.GetErrorName(result, &name);
    stop(EXIT_FAILURE, name ? name : "an unknown error", call);
}

void expect_failure(CUresult result, const char *call)
{
    if (result == CUDA_SUCCESS)
        stop(EXIT_FAILURE, "should have failed", call);
}

void at_site(const char *function)
{
    book_site(function);
    cu.label(function);
}

unsigned long number_argument(int index, unsigned long fallback)
{
    char **argument = program_arguments + 3;
    for (; *argument && index > 0; index--)
        argument++;
    return *argument ? strtoul(*argument, NULL, 10) : fallback;
}

static void load(enum route route)
{
    const char *missing = driver_functions_load(&cu, route);
    if (missing)
        stop(EXIT_SKIP, "not found", missing);
}

static void load_from_runtime(void)
{
    load(ROUTE_DLSYM);
    void *runtime = dlopen(CUDA_VERSION >= 13000 ? "libcudart.so.13" : "libcudart.so.12", RTLD_NOW);
    int (*entry_point)(const char *, void **, unsigned, unsigned long long, void *) =
        runtime ? dlsym(runtime, "cudaGetDriverEntryPointByVersion") : NULL;
    if (!entry_point)
        stop(EXIT_SKIP, "not found", "a runtime with cudaGetDriverEntryPointByVersion");
#define ASK(name, suffix, version) OK(entry_point("cu" #name, (void **)&cu.name, version, 0, NULL));
    DRIVER_FUNCTIONS(ASK)
}

static void take_route(const char *route)
{
    static const char *const names[] = {
        [ROUTE_DLSYM] = "dlsym",
        [ROUTE_LOOK_UP] = "look-up",
        [ROUTE_LOOK_UP_V1] = "look-up-v1",
        [ROUTE_LOOK_UP_PER_THREAD] = "per-thread",
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(route, names[i]) == 0) {
            load(i);
            return;
        }
    }
    if (strcmp(route, "entry-point") == 0) {
        load_from_runtime();
        return;
    }
#ifdef LINKED
    if (strcmp(route, "linked") == 0) {
        load(ROUTE_DLSYM);
#define LINK(name, suffix, version) cu.name = cu##name##suffix;
        DRIVER_FUNCTIONS(LINK)
        return;
    }
#endif
    stop(EXIT_USAGE, "no such route", route);
}

int main(int count, char **arguments)
{
    if (count < 3)
        stop(EXIT_USAGE, "usage", "scenario ROUTE NAME [NUMBER...]");
    program_arguments = arguments;
    take_route(arguments[1]);
    int devices = 0;
    if (cu.Init(0) != CUDA_SUCCESS || cu.DeviceGetCount(&devices) != CUDA_SUCCESS || !devices)
        stop(EXIT_SKIP, "not found", "a CUDA device");
    last_device = devices > 1;

#define ROW(name) {#name, scenario_##name},
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {SCENARIOS(ROW)};
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(arguments[2], scenarios[i].name) == 0) {
            scenarios[i].run();
            book_print();
            return EXIT_SUCCESS;
        }
    }
    stop(EXIT_USAGE, "no such scenario", arguments[2]);
}
