#include "collector/resident/objects.h"

#include "collector/base/map.h"

enum { LEAST_BYTES = 1 << 20 };

static int64_t bytes_of(const struct capture_account_object *object)
{
    return object->sole_bytes + object->common_bytes;
}

/* Processes are taken to have the same small files, which are mostly libraries. They have the same
 * small segments if the lowest of their keys agree. */
static void add_to_rest(struct objects *objects, struct capture_account_object object)
{
    bool is_shared = object.owner == OWNER_SHARED;
    struct capture_account_object *rest = &objects->items[LISTED_OBJECTS + is_shared];
    if (is_shared && object.common_bytes && (!rest->key || -object.key > rest->key))
        rest->key = -object.key;
    rest->owner = is_shared ? OWNER_SHARED : OWNER_FILES;
    rest->sole_bytes += object.sole_bytes;
    rest->common_bytes += object.common_bytes;
}

/* Equal ones are ordered by key, so that two processes list the same. */
static void add(struct objects *objects, struct capture_account_object object)
{
    for (int i = 0; i < LISTED_OBJECTS && bytes_of(&object) >= LEAST_BYTES; i++) {
        struct capture_account_object listed = objects->items[i];
        if (bytes_of(&object) > bytes_of(&listed) ||
            (bytes_of(&object) == bytes_of(&listed) && object.key < listed.key)) {
            objects->items[i] = object;
            object = listed;
        }
    }
    add_to_rest(objects, object);
}

bool objects_list(struct objects *objects, const struct regions *regions, struct page_map *pages)
{
    VECTOR(struct capture_account_object) all = {0};
    struct map places = {0};
    bool has_room = true;
    vector_for_each (region, regions) {
        if (!region->object)
            continue;
        struct map_entry *place = map_insert(&places, region->object);
        has_room = place && vector_reserve(&all, all.count + 1);
        if (!has_room)
            break;
        if (!place->value) {
            vector_push(&all,
                        (struct capture_account_object){
                            .key = (int64_t)(region->object & INT64_MAX >> 1),
                            .owner = region->type == REGION_SHARED ? OWNER_SHARED : OWNER_FILES});
            place->value = all.count;
        }
        struct resident_pages found = page_map_count(pages, region->start, region->end);
        all.items[place->value - 1].sole_bytes += found.file_sole;
        all.items[place->value - 1].common_bytes += found.file_common;
    }
    *objects = (struct objects){0};
    vector_for_each (object, &all)
        add(objects, *object);
    vector_deinit(&all);
    map_deinit(&places);
    return has_room;
}
