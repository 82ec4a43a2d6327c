#include "preload/tensors/watched.h"

#include "collector/base/heap.h"
#include "collector/base/lock.h"
#include "collector/base/map.h"

struct watched *watched_list;

static struct watched **list_end = &watched_list;
static uint32_t generation;
/* Both an object's address and that of its weak reference lead to its entry. It is changed under
 * both the GIL and the lock, so either lets a thread read it. */
static struct map entries;
static struct lock lock;

struct watched *watched_find(const object *value)
{
    return map_get(&entries, (uintptr_t)value);
}

static void unlist(const struct watched *watched)
{
    lock_take(&lock);
    map_take(&entries, (uintptr_t)watched->address);
    map_take(&entries, (uintptr_t)watched->weak);
    lock_release(&lock);
}

/* Python calls it before the object's address can be used again. */
static object *forget(object *self, object *const *arguments, ssize_t count, object *names)
{
    (void)self, (void)names;
    struct watched *watched =
        generation == fork_generation && count == 1 ? watched_find(arguments[0]) : NULL;
    if (watched) {
        unlist(watched);
        *watched->link = watched->next;
        *(watched->next ? &watched->next->link : &list_end) = watched->link;
        python.Py_DecRef(watched->weak);
        heap_free(watched, sizeof *watched);
    }
    return python.Py_BuildValue("");
}

static bool list(struct watched *watched, const object *key)
{
    lock_take(&lock);
    struct map_entry *entry = map_insert(&entries, (uintptr_t)key);
    if (entry)
        entry->pointer = watched;
    lock_release(&lock);
    return entry;
}

struct watched *watched_add(object *value)
{
    static struct method method = {"gpumemtrace_forget", forget, FASTCALL_WITH_KEYWORDS, NULL};
    static object *callback;
    struct watched *watched = watched_find(value);
    if (watched)
        return watched;
    generation = fork_generation;
    callback = callback ?: python_result(python.PyCFunction_NewEx(&method, NULL, NULL));
    if (!callback || !(watched = heap_alloc(sizeof *watched)))
        return NULL;
    *watched = (struct watched){.link = list_end,
                                .address = value,
                                .weak = python_result(python.PyWeakref_NewRef(value, callback))};
    if (watched->weak && list(watched, value) && list(watched, watched->weak)) {
        *list_end = watched;
        list_end = &watched->next;
        return watched;
    }
    unlist(watched);
    python.Py_DecRef(watched->weak);
    heap_free(watched, sizeof *watched);
    return NULL;
}

object *watched_object(const struct watched *watched)
{
    OWNED object *value = python_result(python.PyObject_CallFunctionObjArgs(watched->weak, NULL));
    if (value != watched->address)
        return NULL;
    python.Py_IncRef(value);
    return value;
}

void watched_set_layer(struct watched *watched, uint32_t layer)
{
    __atomic_store_n(&watched->layer, layer, __ATOMIC_RELAXED);
}

uint32_t watched_layer(const object *module)
{
    lock_take(&lock);
    const struct watched *watched = watched_find(module);
    uint32_t layer = watched ? __atomic_load_n(&watched->layer, __ATOMIC_RELAXED) : 0;
    lock_release(&lock);
    return layer;
}
