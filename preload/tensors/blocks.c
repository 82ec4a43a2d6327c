#include "preload/tensors/blocks.h"

#include "collector/base/lock.h"
#include "collector/inlet/gpu_events.h"
#include "preload/runtime/bindings.h"
#include "preload/runtime/life.h"
#include "preload/runtime/notes.h"
#include "preload/tensors/frames.h"
#include "preload/tensors/safe_points.h"
#include "preload/tensors/shapes.h"
#include "preload/tensors/torch.h"
#include "preload/tensors/watched.h"

#include <sys/param.h>
#include <sys/prctl.h>

enum { LEAST_RISE = 8, RISE_SHARE = 64, FADING_BLOCKS = 64, MOST_FRAMES = 512 };

__thread struct recent_work recent_work;
atomic_uint tensor_news;
_Atomic uint32_t torch_generation;

static struct level {
    uint64_t peak_bytes, allocations;
    int64_t blocks, news_blocks;
} levels[MAX_DEVICES];

static void announce(enum tensor_news news)
{
    if (!(atomic_load_explicit(&tensor_news, memory_order_relaxed) & news))
        tensor_news |= news;
}

static bool is_autograd_thread(void)
{
    static __thread enum { UNASKED, NO, YES } answer;
    if (answer == UNASKED) {
        char name[16] = "";
        SYS(prctl, PR_GET_NAME, name);
        answer = strncmp(name, "pt_autograd", strlen("pt_autograd")) == 0 ? YES : NO;
    }
    return answer == YES;
}

uint32_t current_layer(const void *thread_state)
{
    const void *call_code = torch.call_code, *backward_code = torch.backward_code;
    const object *outermost = NULL, *named = NULL;
    uint32_t layer = NO_LAYER, left = MOST_FRAMES;
    frames_for_each (frame, thread_state) {
        const void *code = frame_code(frame);
        if (code == backward_code)
            announce(NEWS_OF_STATE);
        if (code == backward_code || !left--)
            break;
        if (code != call_code)
            continue;
        outermost = frame_variable(frame, 0);
        if (!layer && (layer = watched_layer(outermost)))
            named = outermost;
    }
    recent_work.has_new_module |= outermost != named && !watched_layer(outermost);
    return layer;
}

void note_unknown_torch(void)
{
    process_note(0, "Tensors lack their layers and holders, perhaps their shapes too, and their "
                    "categories are inferred: this PyTorch or Python is not recognised, or "
                    "GPUMEMTRACE_DEPTH is 0.");
}

/* Hooks that PyTorch never calls cannot say so themselves. */
static void check_hooks(const void *thread_state)
{
    static atomic_bool is_checked;
    if (thread_state && !is_checked && !atomic_exchange(&is_checked, true) &&
        !(bindings_get(EMPTY_GENERIC, NULL) && bindings_get(WRAP_TENSOR, NULL)))
        note_unknown_torch();
}

static void follow_level(struct level *level, uint64_t allocated)
{
    if (allocated > level->peak_bytes) {
        level->peak_bytes = allocated;
        announce(NEWS_OF_PEAK);
    }
    level->blocks++;
    /* A leak may follow a phase that had more tensors, so the mark sinks. */
    level->news_blocks -= ++level->allocations % FADING_BLOCKS == 0;
    if (level->blocks >= level->news_blocks + MAX(LEAST_RISE, level->blocks / RISE_SHARE)) {
        level->news_blocks = level->blocks;
        announce(NEWS_OF_COUNT);
    }
    if (is_autograd_thread())
        announce(NEWS_OF_STATE);
}

static void push_shape(struct thread *thread, struct memory_action action, uint64_t bytes)
{
    struct tensor_shape shape = shapes_take(bytes);
    action.payload_bytes = tensor_shape_bytes(&shape);
    if (shapes_are_seen())
        thread_push_cheaply(thread, action, &shape);
}

void tensors_see_block(uint64_t address, uint64_t bytes, uint64_t allocated, int device)
{
    struct thread *thread = thread_enter();
    if (!thread)
        return;
    const void *thread_state = stack_python_begin(thread->walker);
    uint32_t layer = thread_state && torch_generation == fork_generation
                         ? current_layer(thread_state)
                         : NO_LAYER;
    stack_python_end(thread->walker);
    push_shape(thread,
               (struct memory_action){.type = TENSOR_SHAPE, .address = address, .bytes = layer},
               bytes);
    check_hooks(thread_state);
    if (settings.holders != HOLDERS_OFF && shapes_are_seen()) {
        recent_work.block = address;
        recent_work.has_no_layer = !layer;
        follow_level(&levels[device], allocated);
    }
    thread_leave(thread);
}

void tensors_see_free(int device)
{
    levels[device].blocks--;
}

void tensors_see_refusal(uint64_t bytes)
{
    struct thread *thread = thread_enter();
    if (!thread)
        return;
    push_shape(thread, (struct memory_action){.type = TENSOR_REFUSED}, bytes);
    announce(NEWS_OF_OOM);
    thread_leave(thread);
}
