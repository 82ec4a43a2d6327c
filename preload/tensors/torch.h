/* PyTorch's Python objects, read without running any Python code. Any thread that holds the GIL,
 * once torch_find has succeeded. */
#pragma once

#include "preload/python/api.h"
#include "preload/runtime/thread.h"
#include "preload/tensors/c10.h"

/* What it refers to lives as long as the process. */
extern struct torch_objects {
    object *tensor, *parameter, *module, *optimizer, *out_of_memory, *saved_tensor; /* types */
    /* The code that runs each call of a module, and each backward pass. Any thread may read them.
     */
    const void *_Atomic call_code, *_Atomic backward_code;
    const struct getter *grad, *grad_fn, *base, *is_leaf;
} torch;

enum torch_finding { TORCH_NOT_YET, TORCH_FOUND, TORCH_UNKNOWN };

/* `wrapper` is Python's object for `impl`. The layouts that we rely on count as known once they
 * lead from it to `block`, the one that this thread allocated last. Inside the profiler. */
enum torch_finding torch_find(object *wrapper, const struct tensor_impl *impl, uint64_t block);

/* The stretch in which objects are looked at. No collection starts, no override of PyTorch's
 * functions is called, a pending exception is set aside, and our allocations pass unseen. */
struct inspection {
    struct thread *thread;
    object *error[3];
    bool was_collecting;
    bool is_in_backward; /* on some thread, so gradients and graphs may change under our hands */
};

/* False if there can be none now. */
bool inspection_begin(struct inspection *inspection);
void inspection_end(struct inspection *inspection);

/* Of its memory; 0 unless the object is a tensor on a GPU. */
uint64_t tensor_address(const object *value);

/* These three are for an inspection outside a backward pass. Each gives a new reference, or NULL.
 */
object *tensor_base(object *tensor);
object *tensor_gradient(object *tensor);
object *tensor_graph(object *tensor);
/* The same for any getter of PyTorch's: None and errors give NULL. */
object *torch_get(object *value, const struct getter *getter);
/* Defined by the type or a base of it, in C. NULL if there is none. */
const struct getter *type_getter(object *type, const char *name);

/* All that Python's collector tracks, as a new list; NULL if there are too many to list in time. */
object *list_all_objects(void);
