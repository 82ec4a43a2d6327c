#include "preload/tensors/backward.h"

#include "preload/tensors/frames.h"
#include "preload/tensors/torch.h"

typedef object *keywords_function(object *self, object *arguments, object *keywords);

enum { DESCRIPTOR_METHOD_WORD = 5, VARARGS_WITH_KEYWORDS = 0x3 };

static keywords_function *real_run_backward;
static int passes;

static object *run_backward(object *self, object *arguments, object *keywords)
{
    passes++;
    object *result = real_run_backward(self, arguments, keywords);
    passes--;
    return result;
}

/* The method's object stays the same, and gets our copy of its definition. */
bool backward_watch(void)
{
    static struct method ours;
    object *engine = python_global("torch._C", "_ImperativeEngine");
    object *descriptor = python_item(python_attributes(engine), "run_backward");
    if (type_of(descriptor) != python.PyMethodDescr_Type)
        return false;
    struct method **method = (struct method **)descriptor + DESCRIPTOR_METHOD_WORD;
    if ((*method)->flags != VARARGS_WITH_KEYWORDS)
        return false;
    ours = **method;
    real_run_backward = (void *)ours.function;
    ours.function = (void *)run_backward;
    *method = &ours;
    return true;
}

bool backward_is_running(void)
{
    if (passes)
        return true;
    /* A pass that began before the watch is known by its frame. */
    threads_for_each (thread_state)
        frames_for_each (frame, thread_state)
            if (frame_code(frame) == torch.backward_code)
                return true;
    return false;
}
