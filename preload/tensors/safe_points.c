#include "preload/tensors/safe_points.h"

#include "collector/base/lock.h"
#include "preload/loader/symbols.h"
#include "preload/runtime/bindings.h"
#include "preload/runtime/life.h"
#include "preload/tensors/blocks.h"
#include "preload/tensors/census.h"
#include "preload/tensors/frames.h"
#include "preload/tensors/holders.h"
#include "preload/tensors/watched.h"

#include <errno.h>
#include <sys/param.h>

#define WRAP_MOVED_TENSOR "_Z16THPVariable_WrapON2at10TensorBaseE"

EXPORT object *wrap_tensor(const struct torch_tensor *tensor) __asm__(WRAP_TENSOR);
EXPORT object *wrap_moved_tensor(const struct torch_tensor *tensor) __asm__(WRAP_MOVED_TENSOR);

enum { SEARCHED_OOMS = 3, NEAR_FRAMES = 4, CENSUS_NEWS = NEWS_OF_PEAK | NEWS_OF_STATE };

/* Work that nobody asked for may take `first_ns`, and then one part in `share` of the time. */
struct allowance {
    uint64_t first_ns, share, repaid_ns;
};

static struct allowance naming = {200000000, 200, 0}, counting = {200000000, 50, 0},
                        piling = {100000000, 500, 0}, searching = {700000000, 200, 0};
static enum torch_finding finding;
static object *(*real_allocate_error)(object *type, ssize_t items);
/* The function in which this thread last allocated for an optimizer. */
static __thread const object *optimizer_code;

static uint64_t now_ns(void)
{
    return system_clock_ns(CLOCK_MONOTONIC);
}

/* Runs the statements if there is time for them, and gives whether there was. */
#define IF_ALLOWED(allowance, ...)                                                            \
    ({                                                                                        \
        uint64_t start_ = now_ns();                                                           \
        bool is_allowed_ =                                                                    \
            (allowance).repaid_ns < start_ + (allowance).first_ns * (allowance).share;        \
        if (is_allowed_) {                                                                    \
            __VA_ARGS__;                                                                      \
            (allowance).repaid_ns =                                                           \
                MAX((allowance).repaid_ns, start_) + (now_ns() - start_) * (allowance).share; \
        }                                                                                     \
        is_allowed_;                                                                          \
    })

static bool is_ready(void)
{
    return torch_generation == fork_generation;
}

static bool has_pile(enum pile_test test)
{
    return query_tensor_pile(test) == 1;
}

/* A pile may turn out to be a model that no census had met, so it is tested after this one. */
static int search(const struct inspection *inspection, enum search_reason reason, bool needs_pile,
                  struct text *lines)
{
    uint64_t start_ns = now_ns();
    OWNED object *everything = list_all_objects();
    census_take(inspection, everything);
    if (needs_pile && !has_pile(reason == SEARCH_AT_EXIT ? PILE_OF_ANY_LEAK : PILE_TAKE))
        return 0;
    return holders_search(inspection, everything, reason, start_ns, lines);
}

/* An out-of-memory that got no search of its own gets this one. */
static object *at_exit(object *self, object *const *arguments, ssize_t count, object *names)
{
    (void)self, (void)arguments, (void)count, (void)names;
    struct inspection inspection;
    if (is_ready() && inspection_begin(&inspection)) {
        search(&inspection, SEARCH_AT_EXIT, !(tensor_news & NEWS_OF_OOM), NULL);
        inspection_end(&inspection);
    }
    return python.Py_BuildValue("");
}

static object *allocate_error(object *type, ssize_t items)
{
    static int searches;
    struct inspection inspection;
    if (is_ready() && tensor_news & NEWS_OF_OOM && searches < SEARCHED_OOMS &&
        inspection_begin(&inspection)) {
        searches++;
        tensor_news &= ~NEWS_OF_OOM;
        search(&inspection, SEARCH_AT_OOM, false, NULL);
        inspection_end(&inspection);
    }
    return real_allocate_error(type, items);
}

int safe_point_asked(struct text *lines)
{
    if (settings.holders == HOLDERS_OFF)
        return -ENODATA;
    if (!is_ready())
        return finding == TORCH_UNKNOWN ? -ENOTSUP : -ENOENT;
    struct inspection inspection;
    if (!inspection_begin(&inspection))
        return inlet_flags.failure ? -ENOMEM : -EBUSY;
    int result = search(&inspection, SEARCH_ASKED, false, lines);
    inspection_end(&inspection);
    return result;
}

static void install(void)
{
    static struct method method = {"gpumemtrace_at_exit", at_exit, FASTCALL_WITH_KEYWORDS, NULL};
    typeof(real_allocate_error) *slot =
        &PYTHON_MEMBER(typeof(real_allocate_error), torch.out_of_memory, TYPE_ALLOC);
    real_allocate_error = *slot;
    *slot = allocate_error;
    object *enrol = python_global("atexit", "register");
    OWNED object *function = python_result(python.PyCFunction_NewEx(&method, NULL, NULL));
    if (function && type_of(enrol) == python.PyCFunction_Type)
        python.Py_DecRef(python_result(python.PyObject_CallFunctionObjArgs(enrol, function, NULL)));
}

static void find_torch(object *wrapper, const struct tensor_impl *impl, uint64_t block)
{
    struct thread *thread = thread_enter();
    if (!thread)
        return;
    if ((finding = torch_find(wrapper, impl, block)) == TORCH_UNKNOWN)
        note_unknown_torch();
    thread_leave(thread);
    struct inspection inspection;
    if (finding == TORCH_FOUND && inspection_begin(&inspection)) {
        install();
        torch_generation = fork_generation;
        current_layer(python.PyThreadState_Get());
        inspection_end(&inspection);
    }
}

static bool is_watchable(const object *value)
{
    return is_instance(value, torch.module) || is_instance(value, torch.optimizer);
}

/* Whether a method of a module or an optimizer that we do not know yet has made a block. */
static bool is_near_stranger(const void *thread_state)
{
    int left = NEAR_FRAMES;
    frames_for_each (frame, thread_state) {
        const object *self = frame_self(frame);
        if (is_instance(self, torch.optimizer))
            optimizer_code = frame_code(frame_innermost(thread_state));
        if (!left--)
            break;
        if (is_watchable(self) && !watched_find(self))
            return true;
    }
    return false;
}

static bool is_in_optimizer(const void *thread_state)
{
    frames_for_each (frame, thread_state)
        if (is_instance(frame_self(frame), torch.optimizer))
            return true;
    return false;
}

/* True if a module that is being called has become worth a name. */
static bool watch_callers(const void *thread_state)
{
    bool lacks_name = false;
    frames_for_each (frame, thread_state) {
        object *self = frame_self(frame);
        if (!is_watchable(self) || (is_instance(self, torch.module) && !module_has_parts(self)))
            continue;
        const struct watched *watched = watched_add(self);
        lacks_name |= watched && !watched->layer && frame_code(frame) == torch.call_code;
    }
    return lacks_name;
}

/* The block that led us here was allocated before its layer had a name. */
static void name_new_module(const struct inspection *inspection, const void *thread_state,
                            uint64_t block)
{
    if (!watch_callers(thread_state) || !IF_ALLOWED(naming, census_take(inspection, NULL)))
        return;
    struct tensor_label label = {block, current_layer(thread_state), TAG_NONE};
    thread_push(inspection->thread,
                (struct memory_action){.type = TENSOR_LABELS, .payload_bytes = sizeof label},
                &label);
}

/* A leak that a function's variable holds is gone by the exit, so it is sought while it grows. */
static void look_for_pile(const struct inspection *inspection)
{
    bool is_suspect = false;
    IF_ALLOWED(piling, is_suspect = has_pile(PILE_IS_NEWS) &&
                                    (census_take(inspection, NULL), has_pile(PILE_IS_NEWS)));
    if (is_suspect)
        IF_ALLOWED(searching, search(inspection, SEARCH_ON_GROWTH, true, NULL));
}

static void deal_with_news(const struct inspection *inspection, const void *thread_state)
{
    if ((tensor_news & CENSUS_NEWS) == CENSUS_NEWS) {
        tensor_news &= ~CENSUS_NEWS;
        IF_ALLOWED(counting, census_take(inspection, NULL));
    }
    /* An optimizer has a temporary for each parameter at once. */
    if (tensor_news & NEWS_OF_COUNT && !is_in_optimizer(thread_state)) {
        tensor_news &= ~NEWS_OF_COUNT;
        look_for_pile(inspection);
    }
}

static bool has_news(void)
{
    unsigned news = atomic_load_explicit(&tensor_news, memory_order_relaxed);
    return (news & CENSUS_NEWS) == CENSUS_NEWS || news & NEWS_OF_COUNT;
}

static __attribute__((noinline)) void pass_safe_point(object *wrapper,
                                                      const struct tensor_impl *impl)
{
    if (thread_current())
        return;
    if (finding == TORCH_NOT_YET && recent_work.block)
        find_torch(wrapper, impl, recent_work.block);
    if (is_ready() && !interpreter.is_finalizing()) {
        const void *thread_state = python.PyThreadState_Get();
        const void *innermost = frame_innermost(thread_state);
        /* The function that makes an optimizer's state has stored it once another is running. */
        if (optimizer_code && (!innermost || frame_code(innermost) != optimizer_code)) {
            optimizer_code = NULL;
            tensor_news |= NEWS_OF_STATE;
        }
        bool has_stranger = recent_work.has_no_layer && !recent_work.has_new_module &&
                            is_near_stranger(thread_state);
        struct inspection inspection;
        if ((has_stranger || recent_work.has_new_module || has_news()) &&
            inspection_begin(&inspection)) {
            if (has_stranger)
                watch_callers(thread_state);
            if (recent_work.has_new_module)
                name_new_module(&inspection, thread_state, recent_work.block);
            if (!inspection.is_in_backward)
                deal_with_news(&inspection, thread_state);
            inspection_end(&inspection);
        }
    }
    recent_work = (struct recent_work){0};
}

/* A process has one torch._C, so all callers mean the same function. Exceptions pass through. */
static inline __attribute__((always_inline)) object *
wrap(const struct torch_tensor *tensor, typeof(wrap_tensor) **real, const char *name)
{
    if (!*real)
        *real = bindings_get(name, __builtin_return_address(0));
    const struct tensor_impl *impl = tensor->impl;
    object *wrapper = (*real)(tensor);
    if (wrapper &&
        (recent_work.has_no_layer || recent_work.has_new_module || optimizer_code || has_news()))
        pass_safe_point(wrapper, impl);
    return wrapper;
}

object *wrap_tensor(const struct torch_tensor *tensor)
{
    static typeof(wrap_tensor) *real;
    return wrap(tensor, &real, WRAP_TENSOR);
}

object *wrap_moved_tensor(const struct torch_tensor *tensor)
{
    static typeof(wrap_tensor) *real;
    return wrap(tensor, &real, WRAP_MOVED_TENSOR);
}
