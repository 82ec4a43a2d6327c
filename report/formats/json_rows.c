#include "report/formats/json_rows.h"

#include "report/symbols/symbols.h"

/* Stacks repeat their locations so often that each is rendered once. */
static const char *render_location(struct location *location)
{
    SCOPED char *text = NULL;
    size_t length;
    struct json json = {.out = memory_stream_open(&text, &length)};
    location_for_each_symbol (symbol, location) {
        json_begin_object(&json, NULL);
        json_string(&json, "function", symbol->function);
        json_string(&json, "file", symbol->file);
        json_int(&json, "line", symbol->line ? symbol->line : UNKNOWN);
        json_string(&json, "module", location->module ? location->module->path : NULL);
        if (location->kind == LOCATION_NATIVE)
            json_unsigned(&json, "address", location->address);
        else
            json_null(&json, "address");
        if (symbol + 1 < location->symbols.items + location->symbols.count)
            json_bool(&json, "inlined", true);
        json_end_object(&json);
    }
    memory_stream_close(json.out);
    return arena_copy(&location->run->arena, text, length + 1);
}

static void json_stack(struct json *json, const char *key, const struct frame *stack)
{
    json_begin_array(json, key);
    stack_for_each (frame, stack) {
        if (!frame->location->json)
            frame->location->json = render_location(frame->location);
        json_verbatim(json, NULL, frame->location->json);
    }
    json_end_array(json);
}

void json_cell(struct json *json, struct cell cell)
{
    switch (cell.type) {
    case CELL_ABSENT:
        return;
    case CELL_NUMBER:
        return json_int(json, cell.key, cell.number);
    case CELL_UNSIGNED:
        return json_unsigned(json, cell.key, cell.number);
    case CELL_DEVICE:
        return json_int(json, cell.key, cell.number == NO_DEVICE ? UNKNOWN : cell.number);
    case CELL_FLAG:
        return json_bool(json, cell.key, cell.number);
    case CELL_TEXT:
        return json_string(json, cell.key, cell.text);
    case CELL_STACK:
        return json_stack(json, cell.key, cell.stack);
    case CELL_SHAPE:
        return json_int_array(json, cell.key, cell.shape, 3);
    case CELL_SIZES:
        return json_verbatim(json, cell.key, cell.text ?: "null");
    }
}

void json_cells(struct json *json, struct row row)
{
    for (size_t i = 0; i < MAX_CELLS; i++)
        json_cell(json, row.cells[i]);
}

void json_row(struct json *json, const char *key, struct row row)
{
    json_begin_object(json, key);
    json_cells(json, row);
    json_end_object(json);
}

void json_transfers(struct json *json, const struct process *process)
{
    json_begin_object(json, "transfers");
    for (int direction = 0; direction < TRANSFER_DIRECTION_COUNT; direction++) {
        const struct capture_transfer *transfer = &process->transfers[direction];
        json_row(json, transfer_direction_name(direction),
                 ROW(NUMBER("copies", transfer->copies), NUMBER("bytes", transfer->bytes)));
    }
    json_end_object(json);
}
