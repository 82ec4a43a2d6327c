#include "report/symbols/symbols.h"

#include "common/system.h"
#include "report/symbols/names.h"
#include "report/symbols/object_file.h"

#include <libiberty/demangle.h>

const char *demangle(struct run *run, const char *name)
{
    if (!name)
        return NULL;
    int options = DMGL_PARAMS | DMGL_ANSI | DMGL_AUTO;
    SCOPED char *plain = name[0] == '_' ? cplus_demangle(name, options) : NULL;
    return intern(&run->strings, plain ? plain : name);
}

static bool name_by_file(struct location *location, struct symbol_list *found)
{
    struct module *module = location->module;
    if (!module->file)
        module->file = object_file_open(location->run, module);
    return object_file_look_up(module->file, location->address, found);
}

struct location *location_symbols(struct location *location)
{
    if (location->symbols.count)
        return location;
    struct run *run = location->run;
    SCOPED struct symbol_list found = {0};
    if (location->module) {
        /* Kept names that have their lines cannot be bettered. Others can, by a debug file. */
        const struct symbol_list *kept = names_find(location);
        bool is_final = kept && (kept->items[0].file || !*location->module->build_id);
        location->is_named_by_file =
            !is_final && name_by_file(location, &found) &&
            (!kept || found.items[0].file || (found.items[0].function && !kept->items[0].function));
        if (kept && !location->is_named_by_file) {
            found.count = 0;
            array_for_each (symbol, kept)
                array_push(&found, *symbol);
        } else if (!found.count) {
            object_file_warn(location->module->file);
        }
    }
    if (!found.count)
        array_push(&found, {0});
    array_for_each (symbol, &found)
        symbol->location = location;
    location->symbols.items =
        arena_copy(&run->arena, found.items, found.count * sizeof *found.items);
    location->symbols.count = found.count;
    return location;
}

static void name_stack(const struct frame *stack, uint64_t deadline_ns)
{
    stack_for_each (frame, stack)
        if (!frame->location->symbols.count && system_clock_ns(CLOCK_MONOTONIC) < deadline_ns)
            location_symbols(frame->location);
}

void symbols_name_more(struct run *run, int64_t budget_ns)
{
    uint64_t deadline_ns = system_clock_ns(CLOCK_MONOTONIC) + budget_ns;
    size_t warnings = run->warnings.count;
    run_for_each_process (process, run)
        array_for_each (space, &process->spaces)
            if (space_is_gpu(space))
                array_for_each (site, &space->sites)
                    name_stack(site->stack, deadline_ns);
    array_for_each (location, &run->stacks.locations) {
        if (system_clock_ns(CLOCK_MONOTONIC) >= deadline_ns)
            break;
        location_symbols(*location);
    }
    /* Nothing that is shown depends on these names. */
    run->warnings.count = warnings;
}

void symbols_deinit(struct run *run)
{
    array_for_each (module, &run->stacks.modules)
        object_file_close((*module)->file);
    names_deinit(run);
}
