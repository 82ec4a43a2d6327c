#include "collector/capture/update.h"

#include "collector/frames/frames.h"

static void numbering_deinit(struct numbering *numbering)
{
    id_table_deinit(&numbering->numbers);
    vector_deinit(&numbering->ids);
}

void update_deinit(struct update *update)
{
    vector_deinit(&update->bytes);
    vector_deinit(&update->unnumbered);
    numbering_deinit(&update->modules);
    numbering_deinit(&update->locations);
    numbering_deinit(&update->frames);
}

void update_begin(struct update *update, bool is_whole)
{
    update->is_whole = is_whole;
    update->bytes.count = 0;
}

void update_begin_chunk(struct update *update)
{
    update->chunk_start = update->bytes.count;
    update->bytes.count += sizeof(struct chunk_header);
    (void)vector_reserve(&update->bytes, update->bytes.count);
}

void update_end_chunk(struct update *update, enum chunk_kind kind)
{
    uint8_t *start = update->bytes.items + update->chunk_start;
    size_t length = update->bytes.count - update->chunk_start - sizeof(struct chunk_header);
    chunk_seal(start, kind, length);
}

void update_put(struct update *update, enum record_type type, const void *record)
{
    size_t bound = update->bytes.count + capture_bound(type, record);
    (void)vector_reserve(&update->bytes, bound);
    uint8_t *bytes = update->bytes.items;
    update->bytes.count = capture_encode(type, record, bytes + update->bytes.count) - bytes;
}

/* 0 for an id that has no number yet. */
static int64_t number_of(const struct numbering *numbering, uint32_t id)
{
    return id_table_get(&numbering->numbers, id);
}

/* True if the id is new, so that its record must be put. */
static bool give_number(struct numbering *numbering, uint32_t id)
{
    if (!id || number_of(numbering, id))
        return false;
    vector_push(&numbering->ids, id);
    id_table_set(&numbering->numbers, id, numbering->ids.count);
    return true;
}

static void put_module(struct update *update, uint32_t id)
{
    struct capture_module module = frames_module(id);
    update_put(update, RECORD_MODULE, &module);
}

static void put_location(struct update *update, uint32_t id)
{
    struct capture_location location = frames_location(id);
    if (give_number(&update->modules, location.module))
        put_module(update, location.module);
    location.module = number_of(&update->modules, location.module);
    update_put(update, RECORD_LOCATION, &location);
}

static void put_frame(struct update *update, uint32_t id)
{
    struct frame frame = frames_get(id);
    if (give_number(&update->locations, frame.location))
        put_location(update, frame.location);
    UPDATE_PUT(update, FRAME, frame, .caller = number_of(&update->frames, frame.caller),
               .location = number_of(&update->locations, frame.location));
}

int64_t update_stack(struct update *update, uint32_t stack)
{
    for (uint32_t id = stack; id && !number_of(&update->frames, id); id = frames_get(id).caller)
        vector_push(&update->unnumbered, id);
    while (update->unnumbered.count) {
        uint32_t id = update->unnumbered.items[--update->unnumbered.count];
        give_number(&update->frames, id);
        put_frame(update, id);
    }
    return number_of(&update->frames, stack);
}

void update_put_known_stacks(struct update *update)
{
    vector_for_each (id, &update->modules.ids)
        put_module(update, *id);
    vector_for_each (id, &update->locations.ids)
        put_location(update, *id);
    vector_for_each (id, &update->frames.ids)
        put_frame(update, *id);
}
