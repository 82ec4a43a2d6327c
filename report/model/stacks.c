#include "report/model/stacks.h"

#include "report/model/model.h"

#include <sys/param.h>

enum { MAX_BUILD_ID_BYTES = 64 };

const char *build_id_text(struct run *run, const void *bytes, size_t length)
{
    char text[2 * MAX_BUILD_ID_BYTES + 1] = "";
    for (size_t i = 0; i < MIN(length, MAX_BUILD_ID_BYTES); i++)
        snprintf(text + 2 * i, 3, "%02x", ((const unsigned char *)bytes)[i]);
    return intern(&run->strings, text);
}

static bool module_matches(const void *item, const void *key)
{
    const struct module *a = item, *b = key;
    return a->path == b->path && a->build_id == b->build_id && a->is_program == b->is_program;
}

struct module *intern_module(struct run *run, const char *path, const char *build_id,
                             bool is_program)
{
    struct module key = {.path = path, .build_id = build_id, .is_program = is_program};
    uint64_t hash = hash_add((uintptr_t)path, (uintptr_t)build_id);
    void **place = table_place(&run->stacks.module_table, hash, module_matches, &key);
    if (!*place) {
        *place = arena_copy(&run->arena, &key, sizeof key);
        array_push(&run->stacks.modules, *place);
    }
    return *place;
}

static bool location_matches(const void *item, const void *key)
{
    const struct location *a = item, *b = key;
    if (a->kind != b->kind || a->module != b->module || a->address != b->address)
        return false;
    const struct symbol *x = a->symbols.items, *y = b->symbols.items;
    return a->kind == LOCATION_NATIVE ||
           (x->function == y->function && x->file == y->file && x->line == y->line);
}

static struct location *intern_location(struct run *run, uint64_t hash, struct location key)
{
    void **place = table_place(&run->stacks.location_table, hash, location_matches, &key);
    if (*place)
        return *place;
    struct location *location = *place = arena_copy(&run->arena, &key, sizeof key);
    location->run = run;
    if (key.symbols.count) {
        location->symbols.items = arena_copy(&run->arena, key.symbols.items, sizeof(struct symbol));
        location->symbols.items->location = location;
    }
    return *array_push(&run->stacks.locations, location);
}

struct location *intern_native_location(struct run *run, struct module *module, uint64_t address)
{
    struct location key = {.kind = LOCATION_NATIVE, .module = module, .address = address};
    return intern_location(run, hash_add((uintptr_t)module, address), key);
}

struct location *intern_python_location(struct run *run, const char *function, const char *file,
                                        int line)
{
    struct symbol symbol = {.function = function, .file = file, .line = line};
    struct location key = {.kind = LOCATION_PYTHON, .symbols = {&symbol, 1}};
    return intern_location(run, hash_add(hash_add((uintptr_t)function, (uintptr_t)file), line),
                           key);
}

struct location *intern_marker_location(struct run *run, enum stack_end end)
{
    const char *name = end == STACK_SHORT      ? "[short stack]"
                       : end == STACK_OVERFLOW ? "[overflow]"
                                               : "[unsaved]";
    struct symbol symbol = {.function = intern(&run->strings, name)};
    struct location key = {.kind = LOCATION_NATIVE, .address = -end, .symbols = {&symbol, 1}};
    return intern_location(run, end, key);
}

static bool frame_matches(const void *item, const void *key)
{
    const struct frame *a = item, *b = key;
    return a->caller == b->caller && a->location == b->location && a->end == b->end;
}

const struct frame *intern_frame(struct run *run, const struct frame *caller,
                                 struct location *location, enum stack_end end)
{
    struct frame key = {
        .caller = caller,
        .location = location,
        .id = run->stacks.frame_count,
        .depth = caller ? caller->depth + 1 : 1,
        .end = caller ? caller->end : end,
        .has_python = location->kind == LOCATION_PYTHON || (caller && caller->has_python),
    };
    uint64_t hash = hash_add((uintptr_t)caller, (uintptr_t)location);
    bool is_new =
        run->stacks.is_last_capture && caller && caller->id >= run->stacks.earlier_frame_count;
    void *nowhere = NULL;
    void **place =
        is_new ? &nowhere : table_place(&run->stacks.frame_table, hash, frame_matches, &key);
    if (!*place) {
        *place = arena_copy(&run->arena, &key, sizeof key);
        run->stacks.frame_count++;
    }
    return *place;
}

void stacks_deinit(struct stacks *stacks)
{
    free((void *)stacks->modules.items);
    free((void *)stacks->locations.items);
    free(stacks->module_table.slots);
    free(stacks->location_table.slots);
    free(stacks->frame_table.slots);
}
