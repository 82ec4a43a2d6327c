#include "report/view/blind_spots.h"

#include "report/analysis/opaque.h"
#include "report/view/phrases.h"

/* Every Python program has its pool of small objects, so that one never stops a check, and is told
 * only where it could have changed the outcome. */
const char *heap_blind_spots(const struct process *process, int64_t room_bytes)
{
    const struct space *mappings = process_find_space(process, KIND_MMAP, NO_DEVICE, NULL);
    SCOPED struct opaque_holdings holdings =
        mappings ? space_opaque_holdings(mappings, NULL, NULL) : (struct opaque_holdings){0};
    const char *obstacle = NULL;
    array_for_each (holding, &holdings) {
        int64_t bytes = opaque_resident_bytes(process, holding);
        struct phrase words =
            phrase_of("up to %s more is in %s, which a host budget does not count; resident= does",
                      size_words(bytes).text, holding->pool->name);
        bool is_coarse = !holding->pool->is_fine_grained, matters = bytes > room_bytes;
        if (is_coarse && matters && !obstacle)
            obstacle = intern(&process->run->strings, words.text);
        else if (is_coarse || matters)
            run_warn(process->run, "%s: %s", process_label(process), words.text);
        room_bytes -= is_coarse && !matters ? bytes : 0;
    }
    return obstacle;
}
