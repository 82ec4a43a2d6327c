#include "tests/sim/driver/entries.h"

/* Weak, so that defining an export in any other file is all it takes to simulate it. */
#define ENTRY(name, base_name, first_version, per_thread) \
    __attribute__((weak)) int name(void)                  \
    {                                                     \
        static void *counter;                             \
        return answer_unsupported(#name, &counter);       \
    }
#include "sim_entries.inc"
#undef ENTRY

#define ENTRY(name, base_name, first_version, per_thread) \
    {#base_name, first_version, per_thread, name},
const struct driver_export exports[] = {
#include "sim_entries.inc"
};

const size_t export_count = sizeof exports / sizeof *exports;
