#include "collector/capture/stacks.h"

#include "collector/frames/frames.h"

static void numbering_deinit(struct numbering *numbering)
{
    id_table_deinit(&numbering->numbers);
    vector_deinit(&numbering->ids);
}

void stack_numbers_deinit(struct stack_numbers *stacks)
{
    vector_deinit(&stacks->unnumbered);
    numbering_deinit(&stacks->modules);
    numbering_deinit(&stacks->locations);
    numbering_deinit(&stacks->frames);
}

/* 0 for an id that has no number yet. */
static int64_t number_of(const struct numbering *numbering, uint32_t id)
{
    return id_table_get(&numbering->numbers, id);
}

/* True if the id is new. */
static bool give_number(struct numbering *numbering, uint32_t id)
{
    if (!id || number_of(numbering, id))
        return false;
    vector_push(&numbering->ids, id);
    id_table_set(&numbering->numbers, id, numbering->ids.count);
    return true;
}

int64_t update_stack(struct update *update, uint32_t stack)
{
    struct stack_numbers *stacks = update->stacks;
    for (uint32_t id = stack; id && !number_of(&stacks->frames, id); id = frames_get(id).caller)
        vector_push(&stacks->unnumbered, id);
    while (stacks->unnumbered.count) {
        uint32_t id = stacks->unnumbered.items[--stacks->unnumbered.count];
        uint32_t location = frames_get(id).location;
        if (give_number(&stacks->locations, location))
            give_number(&stacks->modules, frames_location(location).module);
        give_number(&stacks->frames, id);
    }
    return number_of(&stacks->frames, stack);
}

/* Frames are put last, and every location and module has one. */
bool stacks_are_missing(const struct stack_numbers *stacks, struct stack_counts had)
{
    return had.frames < stacks->frames.ids.count;
}

static bool put_next(struct update *update, struct stack_counts *had)
{
    const struct stack_numbers *stacks = update->stacks;
    if (had->modules < stacks->modules.ids.count) {
        struct capture_module module = frames_module(stacks->modules.ids.items[had->modules++]);
        return update_put(update, RECORD_MODULE, &module);
    }
    if (had->locations < stacks->locations.ids.count) {
        struct capture_location location =
            frames_location(stacks->locations.ids.items[had->locations++]);
        location.module = number_of(&stacks->modules, location.module);
        return update_put(update, RECORD_LOCATION, &location);
    }
    struct frame frame = frames_get(stacks->frames.ids.items[had->frames++]);
    return UPDATE_PUT(update, FRAME, frame, .caller = number_of(&stacks->frames, frame.caller),
                      .location = number_of(&stacks->locations, frame.location));
}

bool put_stacks(struct update *update, struct stack_counts *had, size_t bytes)
{
    while (stacks_are_missing(update->stacks, *had) && update->bytes.count < bytes)
        if (!put_next(update, had))
            return false;
    return true;
}
