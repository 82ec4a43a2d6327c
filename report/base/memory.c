#include "report/base/memory.h"

#include "report/base/message.h"

#include <stdarg.h>
#include <string.h>
#include <sys/param.h>

enum { ARENA_BLOCK_BYTES = 64 * 1024 };

void out_of_memory(void)
{
    complain("out of memory; --pid or --rank reads fewer captures");
    exit(STATUS_ERROR);
}

void *allocate(size_t count, size_t item_bytes)
{
    void *items = calloc(MAX(count, 1), MAX(item_bytes, 1));
    if (!items)
        out_of_memory();
    return items;
}

char *string_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string;
    if (vasprintf(&string, format, arguments) < 0)
        out_of_memory();
    va_end(arguments);
    return string;
}

void free_first_member(void *variable)
{
    void *pointer;
    memcpy((void *)&pointer, variable, sizeof pointer);
    free(pointer);
}

void *array_grow(void *items, size_t *capacity, size_t total, size_t item_bytes)
{
    if (items && total <= *capacity)
        return items;
    *capacity = MAX(total, *capacity + *capacity / 2 + 1);
    items = reallocarray(items, *capacity, item_bytes);
    if (!items)
        out_of_memory();
    return items;
}

void *arena_allocate(struct arena *arena, size_t bytes)
{
    bytes = roundup(MAX(bytes, 1), 8);
    if (bytes > arena->left) {
        arena->left = MAX(bytes, ARENA_BLOCK_BYTES);
        array_push(&arena->blocks, allocate(arena->left, 1));
    }
    arena->left -= bytes;
    return array_last(&arena->blocks) + arena->left;
}

void *arena_copy(struct arena *arena, const void *from, size_t bytes)
{
    void *copy = arena_allocate(arena, bytes);
    return bytes ? memcpy(copy, from, bytes) : copy;
}

void arena_deinit(struct arena *arena)
{
    array_for_each (block, &arena->blocks)
        free(*block);
    free((void *)arena->blocks.items);
    *arena = (struct arena){0};
}

FILE *memory_stream_open(char **text, size_t *length)
{
    FILE *stream = open_memstream(text, length);
    if (!stream)
        out_of_memory();
    return stream;
}

void memory_stream_close(FILE *stream)
{
    if (fclose(stream) != 0)
        out_of_memory();
}
