#include "preload/nvtx/ranges.h"

#include "collector/frames/frames.h"
#include "common/text.h"
#include "preload/runtime/notes.h"
#include "preload/runtime/scope_events.h"
#include "preload/runtime/thread.h"

#define LABEL_BUFFER(name) TEXT_BUFFER(name, MAX_LABEL_BYTES + 2)

enum { MOST_NAMES = 32768 };

/* Domains and registered strings are interned where stacks are, so that equal names share a handle
 * and a forked child can still read them. */
static uintptr_t intern(const char *name)
{
    struct thread *thread = name ? thread_enter() : NULL;
    if (!thread)
        return 0;
    static _Atomic uint32_t count, newest_id;
    uint32_t id = 0;
    if (count < MOST_NAMES)
        id = frames_intern_location(&(struct capture_location){
            .kind = LOCATION_PYTHON, .function = {name, strnlen(name, MAX_LABEL_BYTES + 1)}});
    else
        process_note(0, "The program registered too many NVTX names, so later ones are left out "
                        "of the labels of scopes.");
    if (id > newest_id) {
        newest_id = id;
        count++;
    }
    thread_leave(thread);
    return id;
}

static void add_interned(struct text *label, const void *handle)
{
    /* Nothing else is an id of ours. */
    struct thread *thread = handle && (uintptr_t)handle <= UINT32_MAX ? thread_enter() : NULL;
    if (!thread)
        return;
    struct capture_text name = frames_location((uintptr_t)handle).function;
    if (name.length)
        text_add_bytes(label, name.bytes, name.length);
    thread_leave(thread);
}

/* As UTF-8, whatever the locale. */
static void add_wide(struct text *label, const wchar_t *wide)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    for (; wide && *wide && !label->is_cut; wide++) {
        uint32_t code = (uint32_t)*wide > 0x10ffff ? 0xfffd : *wide;
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        char bytes[4];
        for (int i = more; i; i--, code >>= 6)
            bytes[i] = 0x80 | (code & 0x3f);
        bytes[0] = leads[more] | code;
        text_add_bytes(label, bytes, more + 1);
    }
}

static void add_message(struct text *label, const nvtxEventAttributes_t *event)
{
    if (!event || event->size < offsetof(nvtxEventAttributes_t, message) + sizeof event->message)
        return;
    if (event->messageType == NVTX_MESSAGE_TYPE_ASCII && event->message.ascii)
        text_add(label, event->message.ascii);
    else if (event->messageType == NVTX_MESSAGE_TYPE_UNICODE)
        add_wide(label, event->message.unicode);
    else if (event->messageType == NVTX_MESSAGE_TYPE_REGISTERED)
        add_interned(label, event->message.registered);
}

static void send(enum action_type type, uint64_t id, nvtxDomainHandle_t domain,
                 const nvtxEventAttributes_t *event)
{
    LABEL_BUFFER(label);
    add_interned(&label, domain);
    if (label.length)
        text_add(&label, ":");
    size_t prefix_length = label.length;
    add_message(&label, event);
    if (label.length == prefix_length)
        text_add(&label, "(unnamed)");
    scope_send(type, id, (uintptr_t)domain, label.bytes);
}

#define MESSAGE(TYPE, member, value)                                                    \
    &(nvtxEventAttributes_t)                                                            \
    {                                                                                   \
        .size = sizeof(nvtxEventAttributes_t), .messageType = NVTX_MESSAGE_TYPE_##TYPE, \
        .message.member = (value)                                                       \
    }

static nvtxRangeId_t domain_start(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    uint64_t id = scope_new_id();
    send(SCOPE_START, id, domain, event);
    return id;
}

static nvtxRangeId_t start(const nvtxEventAttributes_t *event)
{
    return domain_start(NULL, event);
}

static nvtxRangeId_t start_ascii(const char *message)
{
    return start(MESSAGE(ASCII, ascii, message));
}

static nvtxRangeId_t start_wide(const wchar_t *message)
{
    return start(MESSAGE(UNICODE, unicode, message));
}

static void end(nvtxRangeId_t id)
{
    scope_send(SCOPE_END, id, 0, NULL);
}

static void domain_end(nvtxDomainHandle_t domain, nvtxRangeId_t id)
{
    (void)domain;
    end(id);
}

/* Pushes and pops return what they return with no tool attached. */
static int domain_push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    send(SCOPE_PUSH, 0, domain, event);
    return NVTX_NO_PUSH_POP_TRACKING;
}

static int push(const nvtxEventAttributes_t *event)
{
    return domain_push(NULL, event);
}

static int push_ascii(const char *message)
{
    return push(MESSAGE(ASCII, ascii, message));
}

static int push_wide(const wchar_t *message)
{
    return push(MESSAGE(UNICODE, unicode, message));
}

static int domain_pop(nvtxDomainHandle_t domain)
{
    scope_send(SCOPE_POP, 0, (uintptr_t)domain, NULL);
    return NVTX_NO_PUSH_POP_TRACKING;
}

static int pop(void)
{
    return domain_pop(NULL);
}

static uintptr_t intern_wide(const wchar_t *name)
{
    LABEL_BUFFER(label);
    add_wide(&label, name);
    return intern(label.bytes);
}

static nvtxDomainHandle_t create_domain_ascii(const char *name)
{
    return (nvtxDomainHandle_t)intern(name);
}

static nvtxDomainHandle_t create_domain_wide(const wchar_t *name)
{
    return (nvtxDomainHandle_t)intern_wide(name);
}

static nvtxStringHandle_t register_ascii(nvtxDomainHandle_t domain, const char *string)
{
    (void)domain;
    return (nvtxStringHandle_t)intern(string);
}

static nvtxStringHandle_t register_wide(nvtxDomainHandle_t domain, const wchar_t *string)
{
    (void)domain;
    return (nvtxStringHandle_t)intern_wide(string);
}

static void install(const NvtxExportTableCallbacks *callbacks, NvtxCallbackModule module,
                    unsigned id, NvtxFunctionPointer function)
{
    NvtxFunctionTable table = NULL;
    unsigned size = 0;
    if (callbacks->GetModuleFunctionTable(module, &table, &size) && table && id < size && table[id])
        *table[id] = function;
}

/* The conversion to NVTX's own type checks the signature. */
#define INSTALL(MODULE, Name, function)                                      \
    install(callbacks, NVTX_CB_MODULE_##MODULE, NVTX_CBID_##MODULE##_##Name, \
            (NvtxFunctionPointer)(nvtx##Name##_impl_fntype){function})

void nvtx_install_ranges(const NvtxExportTableCallbacks *callbacks)
{
    INSTALL(CORE, RangeStartEx, start);
    INSTALL(CORE, RangeStartA, start_ascii);
    INSTALL(CORE, RangeStartW, start_wide);
    INSTALL(CORE, RangeEnd, end);
    INSTALL(CORE, RangePushEx, push);
    INSTALL(CORE, RangePushA, push_ascii);
    INSTALL(CORE, RangePushW, push_wide);
    INSTALL(CORE, RangePop, pop);
    INSTALL(CORE2, DomainRangeStartEx, domain_start);
    INSTALL(CORE2, DomainRangeEnd, domain_end);
    INSTALL(CORE2, DomainRangePushEx, domain_push);
    INSTALL(CORE2, DomainRangePop, domain_pop);
    INSTALL(CORE2, DomainCreateA, create_domain_ascii);
    INSTALL(CORE2, DomainCreateW, create_domain_wide);
    INSTALL(CORE2, DomainRegisterStringA, register_ascii);
    INSTALL(CORE2, DomainRegisterStringW, register_wide);
}
