#include "collector/gpu/errors.h"

#include "collector/gpu/gpu.h"

enum { MAX_ERRORS = 1000 };

struct capture_error error_about(enum error_kind kind, const char *call, uint64_t address,
                                 uint32_t stack, const struct block *block)
{
    return (struct capture_error){
        .kind = kind,
        .call = capture_string(call),
        .address = address,
        .bytes = CAPTURE_UNKNOWN,
        .block_address = block ? (int64_t)block->node.key : CAPTURE_UNKNOWN,
        .block_bytes = block ? (int64_t)block->bytes : CAPTURE_UNKNOWN,
        .stack = stack,
        .allocation_stack = block ? block->stack : 0,
        .free_stack = block && !block->references ? block->free_stack : 0,
    };
}

void errors_add(struct gpu *gpu, struct capture_error record)
{
    struct errors *errors = &gpu->errors;
    errors->total++;
    uint64_t key = (uint64_t)(record.kind + 1) << 32 | record.stack;
    if (errors->list.count >= MAX_ERRORS && !map_find(&errors->by_site, key)) {
        core_note(gpu->core, 0,
                  "There were errors at more than 1,000 sites; the later ones are counted by their "
                  "kind, without stacks.");
        key -= record.stack;
        record.stack = record.allocation_stack = record.free_stack = 0;
    }
    if (!map_find(&errors->by_site, key)) {
        record.id = errors->list.count;
        record.time_ns = gpu->core->time_ns;
        map_insert(&errors->by_site, key)->value = record.id;
        vector_push(&errors->list, (struct error){.record = record});
    }
    struct error *error = &errors->list.items[map_find(&errors->by_site, key)->value];
    error->record.count++;
    error->is_changed = true;
}
