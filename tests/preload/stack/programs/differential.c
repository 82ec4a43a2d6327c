/* A preload that takes the stack of every malloc with the fast unwinder and with libunwind, and
 * compares them frame by frame. It is linked with the product's own sources for stacks. At exit it
 * prints "compared N, different N, cut N, distinct N" on stderr. DEPTH is read from the
 * environment. */
#define UNW_LOCAL_ONLY
#include "collector/frames/frames.h"
#include "preload/loader/symbols.h"
#include "preload/stack/python/release.h"
#include "preload/stack/stack.h"

#include <dlfcn.h>
#include <libunwind.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STRING(name) #name
/* Linking libunwind would displace the C++ runtime's unwinder. */
#define LOAD(name) ((typeof(&name))dlsym(library, STRING(name)))

enum { MAX_FRAMES = MAX_DEPTH + 64, MAX_STACKS = 1 << 22, MAX_PRINTED = 3 };

void *__libc_malloc(size_t bytes);

static typeof(&unw_backtrace) quick_backtrace;
static typeof(&unw_tdep_getcontext) get_context;
static typeof(&unw_init_local) init_local;
static typeof(&unw_step) step;
static typeof(&unw_get_reg) get_register;

static struct settings chosen;
static bool is_ready;
static _Atomic long compared, different, cut, distinct;
/* For each stack, a hash of libunwind's addresses when they were last found to be equal. */
static _Atomic uint64_t agreed[MAX_STACKS];
static __thread struct stack_walker *walker;
static __thread bool is_inside;

static void note(uint32_t unmeasured_kinds, const char *format, ...)
{
    fprintf(stderr, "note %u: %s\n", unmeasured_kinds, format);
}

__attribute__((constructor)) static void start(void)
{
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    const char *depth = getenv("DEPTH");
    if (!library || !depth)
        abort();
    quick_backtrace = LOAD(unw_backtrace);
    get_context = LOAD(unw_tdep_getcontext);
    init_local = LOAD(unw_init_local);
    step = LOAD(unw_step);
    get_register = LOAD(unw_get_reg);
    LOAD(unw_set_caching_policy)(*LOAD(unw_local_addr_space), UNW_CACHE_NONE);
    chosen.depth = strtol(depth, NULL, 10);
    stack_init(&chosen, note);
    is_ready = true;
}

__attribute__((destructor)) static void finish(void)
{
    is_ready = false;
    fprintf(stderr, "compared %ld, different %ld, cut %ld, distinct %ld\n", compared, different,
            cut, distinct);
}

static int read_unloads(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    return info->dlpi_subs ? 1 : -1;
}

/* Returns 0 once something was unloaded, after which unw_backtrace may use stale rules. */
static uint64_t quick_hash(void)
{
    if (dl_iterate_phdr(read_unloads, NULL) > 0)
        return 0;
    void *addresses[MAX_FRAMES];
    uint64_t hash = 1;
    for (int i = quick_backtrace(addresses, MAX_FRAMES); i > 0; i--)
        hash = (hash ^ hash >> 29 ^ (uintptr_t)addresses[i - 1]) * 0xbf58476d1ce4e5b9;
    return hash;
}

struct question {
    uintptr_t address, bias;
    const char *path;
};

static int answer(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct question *question = argument;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            question->address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            question->bias = info->dlpi_addr;
            question->path = info->dlpi_name;
            return 1;
        }
    }
    return 0;
}

static bool is_at(struct capture_location location, uintptr_t address)
{
    struct question question = {.address = address};
    if (!dl_iterate_phdr(answer, &question) || !location.module ||
        (uintptr_t)location.address != address - question.bias)
        return false;
    struct capture_module module = frames_module(location.module);
    if (!*question.path)
        return module.is_program;
    return module.path.length == strlen(question.path) &&
           memcmp(module.path.bytes, question.path, module.path.length) == 0;
}

static bool is_signal_return(uintptr_t pc)
{
    static const uint8_t code[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
    return memcmp((const void *)pc, code, sizeof code) == 0;
}

/* makecontext leaves a return to an address that no call made, and libunwind guesses on from it. */
static uintptr_t fiber_root(void)
{
    static __thread uintptr_t stack[64];
    static __thread ucontext_t context;
    if (!context.uc_stack.ss_sp) {
        context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
        makecontext(&context, abort, 0);
    }
    return *(const uintptr_t *)context.uc_mcontext.gregs[REG_RSP];
}

/* Lists an address inside the current instruction of each frame from `first_sp` outwards. */
static size_t take_slowly(uintptr_t first_sp, uintptr_t *addresses)
{
    unw_context_t context;
    unw_cursor_t cursor;
    get_context(&context);
    init_local(&cursor, &context);
    size_t count = 0;
    bool is_interrupted = false;
    for (unw_word_t sp, pc = 0; count < MAX_FRAMES && pc != fiber_root() && step(&cursor) > 0;) {
        get_register(&cursor, UNW_REG_SP, &sp);
        get_register(&cursor, UNW_REG_IP, &pc);
        struct question own = {.address = pc};
        dl_iterate_phdr(answer, &own);
        if ((count || sp >= first_sp) && own.bias != symbol_own_module()->l_addr)
            addresses[count++] = pc - !is_interrupted;
        is_interrupted = is_signal_return(pc);
    }
    return count;
}

static bool ends_at_depth(uint32_t stack)
{
    while (stack && frames_get(stack).caller)
        stack = frames_get(stack).caller;
    return stack && frames_location(frames_get(stack).location).kind == LOCATION_DEPTH;
}

static bool agrees(uint32_t stack, uintptr_t first_sp)
{
    uintptr_t addresses[MAX_FRAMES];
    size_t count = take_slowly(first_sp, addresses), matched = 0, kept = 0;
    bool is_deep = ends_at_depth(stack), may_skip = false;
    for (; stack; stack = frames_get(stack).caller, kept++) {
        struct capture_location location = frames_location(frames_get(stack).location);
        if (location.kind == LOCATION_DEPTH)
            return may_skip ? kept <= chosen.depth : kept == chosen.depth && matched < count;
        if (location.kind == LOCATION_CUT) {
            cut++;
            return true;
        }
        if (location.kind == LOCATION_PYTHON) {
            may_skip = is_deep; /* such a stack leaves out the interpreter's frames */
            continue;
        }
        while (may_skip && matched < count && !is_at(location, addresses[matched]))
            matched++;
        if (matched == count || !is_at(location, addresses[matched]))
            break;
        matched++;
    }
    if (!stack && matched == count && kept <= chosen.depth)
        return true;
    if (different < MAX_PRINTED)
        fprintf(stderr, "frame %zu of %zu differs\n", matched, count);
    return false;
}

static void compare(struct stack_start start)
{
    if (!walker) {
        walker = stack_walker_create();
        stack_walker_adopt(walker);
    }
    uint32_t stack = stack_take(walker, start);
    if (stack >= MAX_STACKS)
        abort();
    compared++;
    uint64_t hash = quick_hash();
    if (hash && agreed[stack] == hash)
        return;
    if (!agrees(stack, start.sp))
        different++;
    else if (!atomic_exchange(&agreed[stack], hash | !hash))
        distinct++;
}

EXPORT void *malloc(size_t bytes)
{
    if (is_ready && !is_inside) {
        is_inside = true;
        compare(STACK_START());
        is_inside = false;
    }
    return __libc_malloc(bytes);
}
