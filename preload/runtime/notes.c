#include "preload/runtime/notes.h"

#include "common/text.h"
#include "preload/runtime/thread.h"

void process_note(uint32_t unmeasured_kinds, const char *format, ...)
{
    struct thread *thread = thread_current();
    if (!thread)
        return;
    TEXT_BUFFER(note, 1024);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&note, format, arguments);
    va_end(arguments);
    struct memory_action action = {
        .type = NOTE_ADD, .bytes = unmeasured_kinds, .payload_bytes = note.length + 1};
    thread_push(thread, action, note.bytes);
}

void process_number_cell(uint32_t hash, uint64_t number)
{
    struct thread *thread = thread_enter();
    if (!thread)
        return;
    thread_push(thread, (struct memory_action){.type = CELL_ADD, .address = hash, .bytes = number},
                NULL);
    thread_leave(thread);
}
