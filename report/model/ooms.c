/* Settles a process's out-of-memory events: one for each failure that the program saw. */
#include "report/model/reader.h"

/* The most frames that lie between the entry to a pool's allocator and its call of the driver. */
enum { ALLOCATOR_FRAMES = 8 };

ORDER(by_id, struct oom, RISING(id));

static void give_marks_to_latest(struct process *process)
{
    struct oom *owners[MARK_COUNT] = {0};
    array_for_each (oom, &process->ooms) {
        if (oom->mark == NO_MARK)
            continue;
        if (owners[oom->mark])
            owners[oom->mark]->mark = NO_MARK;
        owners[oom->mark] = oom;
    }
}

/* As far as both are on record. */
static bool have_same_frames(const struct frame *a, const struct frame *b)
{
    for (; a && b; a = a->caller, b = b->caller)
        if (a->location != b->location)
            return false;
    return true;
}

static const struct frame *python_line(const struct frame *stack)
{
    while (stack && stack->location->kind != LOCATION_PYTHON)
        stack = stack->caller;
    return stack;
}

/* Whether the stack leads through the same call of the function that `leaf` is in, or through the
 * same line of Python. One that was cut before it could show that is taken to. */
static bool is_inside_call(const struct frame *stack, const struct frame *leaf)
{
    if (!stack || !leaf)
        return true;
    if (stack->has_python && leaf->has_python &&
        have_same_frames(python_line(stack), python_line(leaf)))
        return true;
    const struct frame *frame = stack;
    for (int skipped = 0; frame && skipped < ALLOCATOR_FRAMES; skipped++, frame = frame->caller)
        if (have_same_frames(frame, leaf->caller))
            return true;
    return !frame && stack->end != STACK_WHOLE;
}

/* A pool asks the driver, empties its cache and asks again, before it gives up. */
static bool is_attempt_of(const struct oom *refusal, const struct oom *failure)
{
    return failure->pool && !refusal->pool && !refusal->is_recovered &&
           (refusal->kind != KIND_DEVICE || refusal->device == failure->device) &&
           is_inside_call(refusal->stack, failure->stack);
}

void settle_ooms(struct process *process)
{
    array_sort(&process->ooms, by_id);
    give_marks_to_latest(process);

    /* Going back in time, by thread: the event that follows. */
    SCOPED struct table failures = {0};
    struct oom *ooms = process->ooms.items;
    size_t count = process->ooms.count, first = count;
    for (size_t i = count; i--;) {
        void **place = table_place_of(&failures, ooms[i].thread);
        struct oom *failure = *place;
        if (failure && is_attempt_of(&ooms[i], failure)) {
            failure->mark = failure->mark == NO_MARK ? ooms[i].mark : failure->mark;
            if (failure->free_bytes == UNKNOWN)
                failure->free_bytes = ooms[i].free_bytes;
            oom_deinit(&ooms[i]);
        } else {
            ooms[--first] = ooms[i];
            *place = &ooms[first];
        }
    }
    process->ooms.count = count - first;
    if (first)
        memmove(ooms, ooms + first, process->ooms.count * sizeof *ooms);
}
