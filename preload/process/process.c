/* Queries and notes. */
#include "preload/process/process.h"

#include "common/text.h"
#include "preload/thread.h"

bool process_query(void (*ask)(struct collector *, void *), void *argument)
{
    uint64_t mask = system_block_signals();
    bool is_sound = inlet_drain(ask, argument);
    system_restore_signals(mask);
    return is_sound;
}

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
        .type = ACTION_NOTE, .bytes = unmeasured_kinds, .payload_bytes = note.length + 1};
    thread_push(thread, action, note.bytes);
}
