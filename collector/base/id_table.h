/* A number for each small dense id, 0 until it is set. Pages that are never set cost no memory.
 * Zero is empty. Under the drain lock. */
#pragma once

#include "collector/base/vector.h"

#include <stdint.h>

struct id_table {
    VECTOR(uint32_t) values;
};

static inline void id_table_deinit(struct id_table *table)
{
    vector_deinit(&table->values);
}

static inline uint32_t id_table_get(const struct id_table *table, uint32_t id)
{
    return id < table->values.capacity ? table->values.items[id] : 0;
}

static inline void id_table_set(struct id_table *table, uint32_t id, uint32_t value)
{
    (void)vector_reserve(&table->values, (size_t)id + 1);
    table->values.items[id] = value;
}
