#include "report/model/cells.h"

#include "report/base/words.h"
#include "report/model/reader.h"

#include <inttypes.h>
#include <string.h>

/* A kernel's forked children run its cells too, so these belong to the run. */
void read_cell(struct reader *reader, const struct capture_cell *record)
{
    struct run *run = reader->run;
    reader->process->is_kernel = true;
    if (record->number <= 0 || !reader_has_room(reader, run->cells.count, MAX_FRAMES, "cells"))
        return;
    *table_place_of(&run->cells, hash_add(reader->process->pid, record->hash)) =
        (void *)intern(&run->strings, phrase_of("In[%" PRId64 "]", record->number).text);
}

/* Reads the digits after `prefix`, and moves past them. False if `*text` does not begin so. */
static bool take_number(const char **text, const char *prefix, uint64_t *number)
{
    if (!*text || !starts_with(*text, prefix))
        return false;
    const char *digits = *text + strlen(prefix);
    *number = strtoull(digits, NULL, 10);
    *text = digits + strspn(digits, "0123456789");
    return *text > digits;
}

static const char *cell_name(struct run *run, const char *file)
{
    uint64_t number, pid, hash;
    const char *rest = file;
    if (take_number(&rest, "<ipython-input-", &number))
        return intern(&run->strings, phrase_of("In[%" PRIu64 "]", number).text);
    for (rest = file; (rest = strstr(rest, "/ipykernel_"));)
        if (take_number(&rest, "/ipykernel_", &pid) && take_number(&rest, "/", &hash) &&
            strcmp(rest, ".py") == 0)
            return *table_place_of(&run->cells, hash_add(pid, hash))
                       ?: intern(&run->strings, "cell");
    return file;
}

void name_cells(struct run *run)
{
    array_for_each (location, &run->stacks.locations) {
        struct symbol *symbol = (*location)->symbols.items;
        if ((*location)->kind == LOCATION_PYTHON && symbol->file)
            symbol->file = cell_name(run, symbol->file);
    }
}
