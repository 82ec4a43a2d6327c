/* Fills pool:torch-pinned. PyTorch's pinned allocator tells nobody of its blocks, but it registers
 * itself through a function that we can stand in front of. We give that one object a copy of its
 * table of methods with our `allocate`, which gives each block our deleter. Any thread. */
#include "common/pool_names.h"
#include "preload/loader/symbols.h"
#include "preload/pools/pool.h"
#include "preload/runtime/bindings.h"
#include "preload/stack/python/interpreter.h"
#include "preload/tensors/c10.h"

#include <pthread.h>
#include <sys/param.h>

#define SET_ALLOCATOR "_ZN2at16setHostAllocatorEN3c1010DeviceTypeEPNS_13HostAllocatorEh"
#define IS_SIMPLE_DATA_PTR "_ZNK3c109Allocator18is_simple_data_ptrERKNS_7DataPtrE"

struct allocator;

/* As the C++ ABI lays it out. An object points to `destructors`. */
struct methods {
    ptrdiff_t offset;
    const struct {
        const void *methods;
        const char *name;
    } *type;
    void *destructors[2];
    struct data_pointer (*allocate)(struct allocator *allocator, size_t bytes);
    void *is_simple_data_ptr;
    void *others[250];
};

struct allocator {
    void **methods;
};

EXPORT void set_host_allocator(int8_t device_type, struct allocator *allocator,
                               uint8_t priority) __asm__(SET_ALLOCATOR);

/* A block's context begins with a mutex, its size and its address. */
enum { ADDRESS_WORD = sizeof(pthread_mutex_t) / sizeof(void *) + 1 };

static const struct pool tensors = {TORCH_PINNED_POOL, POOL_OWNS_SEGMENTS | POOL_ROUNDS_SEGMENTS |
                                                           POOL_ENDS_WITH_SEGMENTS};
static struct methods our_methods;
static typeof(our_methods.allocate) real_allocate;
static deleter_function *_Atomic real_deleter;

static void note_unknown(void)
{
    static atomic_flag is_said;
    if (!atomic_flag_test_and_set(&is_said))
        pool_note_unknown("PyTorch", "pinned tensors");
}

/* The cache outlives Python. So that it is not all called unused at the end, a tensor that only the
 * interpreter's shutdown frees counts as still held. */
static void delete_block(void *const *context)
{
    if (!interpreter_is_loaded() || !interpreter.is_finalizing())
        pool_free(tensors, (uintptr_t)context[ADDRESS_WORD], NULL);
    real_deleter(context);
}

static bool is_as_expected(const struct data_pointer *block)
{
    if (!block->context || block->context == block->data || !block->deleter ||
        block->context[ADDRESS_WORD] != block->data)
        return false;
    deleter_function *first = NULL;
    return atomic_compare_exchange_strong(&real_deleter, &first, block->deleter) ||
           first == block->deleter;
}

/* Exceptions pass through. */
static struct data_pointer allocate(struct allocator *allocator, size_t bytes)
{
    struct data_pointer block = real_allocate(allocator, bytes);
    if (!block.data)
        return block;
    if (!is_as_expected(&block))
        note_unknown();
    else if (pool_allocate(tensors, (uintptr_t)block.data, bytes, NO_DEVICE, TAG_NONE,
                           STACK_START()))
        block.deleter = delete_block;
    return block;
}

/* Nothing tells how long a table is, so this takes all of its segment that `our_methods` holds. */
static int copy_methods(struct dl_phdr_info *module, size_t size, void *theirs)
{
    (void)size;
    for (const ElfW(Phdr) *header = module->dlpi_phdr;
         header < module->dlpi_phdr + module->dlpi_phnum; header++) {
        uintptr_t offset = (uintptr_t)theirs - module->dlpi_addr - header->p_vaddr;
        if (header->p_type == PT_LOAD && offset < header->p_memsz) {
            memcpy(&our_methods, theirs, MIN(sizeof our_methods, header->p_memsz - offset));
            return true;
        }
    }
    return false;
}

static bool wrap(struct allocator *allocator, const void *caller)
{
    void *theirs = (char *)allocator->methods - offsetof(struct methods, destructors);
    if (real_allocate || !dl_iterate_phdr(copy_methods, theirs) || !our_methods.type ||
        !strstr(our_methods.type->name, "CUDACachingHostAllocator") ||
        our_methods.is_simple_data_ptr != bindings_get(IS_SIMPLE_DATA_PTR, caller))
        return false;
    real_allocate = our_methods.allocate;
    our_methods.allocate = allocate;
    allocator->methods = our_methods.destructors;
    return true;
}

void set_host_allocator(int8_t device_type, struct allocator *allocator, uint8_t priority)
{
    const void *caller = __builtin_return_address(0);
    if (device_type == DEVICE_TYPE_CUDA && allocator &&
        allocator->methods != our_methods.destructors && !wrap(allocator, caller))
        note_unknown();
    typeof(set_host_allocator) *real = bindings_get(SET_ALLOCATOR, caller);
    if (real)
        real(device_type, allocator, priority);
}
