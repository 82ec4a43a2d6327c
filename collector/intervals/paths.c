#include "collector/intervals/paths.h"

#include "collector/inlet/events.h"
#include "common/capture/format.h"

#include <sys/param.h>

/* 0 if it is new and there are `limit` paths already. */
static uint32_t get_below(struct paths *paths, uint32_t parent, const char *label, size_t limit)
{
    uint64_t key = (uint64_t)(parent + 1) << 40 | capture_crc(label, strlen(label));
    for (const struct map_entry *entry; (entry = map_find(&paths->ids, key)); key++)
        if (strcmp(path_of(paths, entry->value)->label, label) == 0)
            return entry->value;
    if (paths->list.count >= limit)
        return 0;
    vector_push(&paths->list, (struct path){
                                  .label = heap_copy_string(label),
                                  .parent = parent,
                                  .depth = parent ? path_of(paths, parent)->depth + 1 : 1,
                                  .is_changed = true,
                              });
    return map_insert(&paths->ids, key)->value = paths->list.count;
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static uint32_t get_without_numbers(struct paths *paths, uint32_t parent, const char *label)
{
    char general[MAX_LABEL_BYTES + 1], *end = general;
    for (const char *next = label; *next && end < general + MAX_LABEL_BYTES; next++) {
        if (!is_digit(next[0]))
            *end++ = *next;
        else if (!is_digit(next[1]))
            *end++ = '#';
    }
    *end = 0;
    return get_below(paths, parent, general, MAX_PATHS - 1);
}

uint32_t paths_get(struct paths *paths, uint32_t parent, const char *label)
{
    if (parent && path_of(paths, parent)->depth == MAX_PATH_DEPTH)
        parent = path_of(paths, parent)->parent;
    return get_below(paths, parent, label, EXACT_PATHS)
               ?: get_without_numbers(paths, parent, label)
               ?: get_below(paths, 0, "(other scopes)", MAX_PATHS);
}

void scope_totals_add(struct scope_totals *totals, size_t level, struct usage usage)
{
    while (totals->usage.count <= level)
        vector_push(&totals->usage, (struct usage){0});
    struct usage *merged = &totals->usage.items[level];
    merged->peak_bytes = MAX(merged->peak_bytes, usage.peak_bytes);
    merged->peak_increase_bytes = MAX(merged->peak_increase_bytes, usage.peak_increase_bytes);
    merged->delta_bytes += usage.delta_bytes;
}
