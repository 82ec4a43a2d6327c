#include "preload/runtime/scope_events.h"

#include "preload/runtime/thread.h"

static _Atomic uint64_t last_id;

uint64_t scope_new_id(void)
{
    return atomic_fetch_add_explicit(&last_id, 1, memory_order_relaxed) + 1;
}

/* Cuts between UTF-8 characters. */
static size_t label_length(const char *label)
{
    size_t length = strnlen(label, MAX_LABEL_BYTES);
    for (int back = 0; back < 3 && (label[length] & 0xc0) == 0x80; back++)
        length--;
    return length;
}

bool scope_send(enum action_type type, uint64_t id, uint64_t stack, const char *label)
{
    struct thread *thread = thread_enter();
    if (!thread)
        return false;
    struct memory_action action = {.type = type, .address = id, .bytes = stack};
    char payload[MAX_LABEL_BYTES + 1];
    if (label) {
        size_t length = label_length(label);
        memcpy(payload, label, length);
        payload[length] = 0;
        action.payload_bytes = length + 1;
    }
    thread_push(thread, action, label ? payload : NULL);
    thread_leave(thread);
    return true;
}
