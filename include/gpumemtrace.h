/* The C API of gpumemtrace, for C99, C++11 and CUDA host code. Any thread. See docs/api.md.
 *
 * There is nothing to link (before glibc 2.34, add -ldl): each function finds its namesake in the
 * preloaded library on first use, and without that library returns -ENOSYS. Calls return 0 or a
 * negative errno value, and leave errno alone:
 *
 *   -EINVAL   a NULL or malformed argument      -ENOENT  an id that is unknown or finished
 *   -ENODATA  that space is not being tracked   -EBUSY   called from inside a profiled allocation
 *   -ENOMEM   the profiler ran out of memory    -E2BIG   options that this library does not know
 *
 * Set the `size` of every struct to its sizeof. Members that the library does not know read as 0.
 * A space is "host", "mmap", "shared", "device", "device:0", "managed", "pinned" or
 * "pool:NAME". */
#ifndef GPUMEMTRACE_H
#define GPUMEMTRACE_H

#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>
#include <stdint.h>

struct gpumemtrace_usage {
    size_t size;
    uint64_t peak_bytes;          /* the highest level since the start, or since the last reset */
    uint64_t peak_increase_bytes; /* that, less the level at the start; never below 0 */
    int64_t delta_bytes;          /* the level now, less the level at the start */
    uint64_t live_bytes;          /* the level now */
};

struct gpumemtrace_probe_state {
    size_t size;
    uint64_t allocations_total, oom_total, max_generation_observed;
    uint64_t kernels_in_flight, kernels_total;
    uint64_t vram_free_bytes, vram_total_bytes; /* 0 before the first poll */
};

struct gpumemtrace_stats {
    size_t size;
    uint64_t live_bytes, peak_bytes, live_blocks, allocations, frees;
    double free_ratio;   /* frees / allocations; 0 before the first allocation */
    uint64_t is_sampled; /* 1 if the figures are estimates */
};

enum { GPUMEMTRACE_NO_DEVICE = -1 };

enum gpumemtrace_category {
    GPUMEMTRACE_CATEGORY_NONE,
    GPUMEMTRACE_CATEGORY_PARAMETER,
    GPUMEMTRACE_CATEGORY_ACTIVATION,
    GPUMEMTRACE_CATEGORY_GRADIENT,
    GPUMEMTRACE_CATEGORY_OPTIMIZER,
    GPUMEMTRACE_CATEGORY_OTHER
};

enum gpumemtrace_finding_type {
    GPUMEMTRACE_FINDING_SITE,  /* one of the ten sites that allocated most, largest first */
    GPUMEMTRACE_FINDING_ERROR, /* debugging: the errors of one kind at one site */
    GPUMEMTRACE_FINDING_BLOCK  /* debugging: a block allocated in the window and still live */
};

/* The library fills it in, `size` too. Its texts last until the visitor returns. */
struct gpumemtrace_finding {
    size_t size;
    uint64_t type;
    const char *name; /* the space; for an error, its kind, such as "double_free" */
    uint64_t address, bytes, count;
    const char *stack; /* leaf first, a line each: "MODULE+0xOFFSET" or "FUNCTION (FILE:LINE)" */
};

/* Zero is the default of every member. */
struct gpumemtrace_session_options {
    size_t size;
    const char *spaces;     /* with commas; by default device,managed,pool; debugging adds pinned */
    const char *path;       /* of the file; a new one in the run directory by default */
    uint64_t time_limit_ns; /* the window closes by itself after this long */
    uint64_t short_lived_ns; /* a block freed sooner is short-lived; 1 ms by default */
    /* If either is set, only a window that reaches one gets a file and findings. */
    uint64_t min_duration_ns, min_peak_increase_bytes;
    uint64_t trap; /* debugging: 1 raises SIGTRAP inside the call that makes the first error */
    /* Called for each finding by gpumemtrace_session_stop, on its thread. */
    void (*visit)(const struct gpumemtrace_finding *finding, void *context);
    void *context;
};

/* Figures add up the chosen spaces. Pools count only if no other chosen space has been used. */
struct gpumemtrace_session_report {
    size_t size;
    uint64_t is_reported; /* 0 if the window reached no threshold */
    uint64_t is_sampled;  /* 1 if the figures are estimates */
    uint64_t duration_ns;
    uint64_t peak_bytes, peak_increase_bytes;
    int64_t delta_bytes;
    uint64_t allocations, frees, total_bytes;
    uint64_t mean_lifetime_ns, short_lived_blocks; /* of those allocated and freed in the window */
    uint64_t still_live_blocks, still_live_bytes;  /* of those allocated in the window */
    uint64_t kernels, transfers, transfer_bytes, errors; /* of the whole process */
    uint64_t size_histogram[64]; /* [n]: allocations of 2^n up to 2^(n+1) - 1 bytes; 0 is in [0] */
    char path[4096];             /* the file, for `gpumemtrace report`; empty if there is none */
};

/* X(name, parameters, arguments) stands for `int name parameters`. */
// clang-format off
#define GPUMEMTRACE_FUNCTIONS_(X) \
    X(gpumemtrace_scope_start, (const char *label, uint64_t *scope), (label, scope)) \
    X(gpumemtrace_scope_read, \
      (uint64_t scope, const char *space, struct gpumemtrace_usage *usage), (scope, space, usage)) \
    /* Logs one line to stderr. `message` may be NULL. */ \
    X(gpumemtrace_scope_info, (uint64_t scope, const char *message), (scope, message)) \
    X(gpumemtrace_scope_reset_peak, (uint64_t scope), (scope)) \
    X(gpumemtrace_scope_end, (uint64_t scope), (scope)) \
    \
    X(gpumemtrace_probe, (struct gpumemtrace_probe_state *state), (state)) \
    X(gpumemtrace_memory_stats, \
      (const char *space, struct gpumemtrace_stats *stats), (space, stats)) \
    /* The spaces used so far, counted from 0; -ENOENT after the last. 80 bytes hold any name. */ \
    X(gpumemtrace_space_name, \
      (size_t number, char *name, size_t capacity), (number, name, capacity)) \
    /* Lines of "facility: state". -ERANGE if they had to be cut. */ \
    X(gpumemtrace_integration_report, (char *text, size_t capacity), (text, capacity)) \
    \
    /* `id` is the block's address, or any number that is unique among the pool's live blocks. */ \
    X(gpumemtrace_track_allocation, \
      (const char *pool, uint64_t id, uint64_t bytes, int device, int category), \
      (pool, id, bytes, device, category)) \
    X(gpumemtrace_track_deallocation, (const char *pool, uint64_t id), (pool, id)) \
    /* All the memory that the pool now has on the device, whether its blocks use it or not. */ \
    X(gpumemtrace_track_reserved, \
      (const char *pool, uint64_t bytes, int device), (pool, bytes, device)) \
    /* The pool has given up on a request for `bytes`. */ \
    X(gpumemtrace_track_out_of_memory, \
      (const char *pool, uint64_t bytes, int device), (pool, bytes, device)) \
    \
    /* `options` may be NULL. */ \
    X(gpumemtrace_profile_start, \
      (const char *name, const struct gpumemtrace_session_options *options, uint64_t *session), \
      (name, options, session)) \
    X(gpumemtrace_debug_start, \
      (const char *name, const struct gpumemtrace_session_options *options, uint64_t *session), \
      (name, options, session)) \
    /* With a NULL `report` it logs one line to stderr instead. */ \
    X(gpumemtrace_session_stop, \
      (uint64_t session, struct gpumemtrace_session_report *report), (session, report))
// clang-format on

/* Names that end in an underscore are not part of the API. */
#ifndef GPUMEMTRACE_LIBRARY_

#ifdef __cplusplus
#define GPUMEMTRACE_NULL_ nullptr
#else
#define GPUMEMTRACE_NULL_ NULL
#endif

/* Stores the library's function in `*function`, or NULL. `cache` points to itself once a look-up
 * has failed. Not a weak symbol, which a program linked with -no-pie would never see filled in. */
static inline void gpumemtrace_find_(const char *name, void **cache, void *function)
{
    /* A failing look-up calls malloc, which may be the program's own and call us again. */
    static __thread volatile int is_finding;
    void *found = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (!found && !is_finding) {
        int saved_errno = errno;
        is_finding = 1;
        found = dlsym(GPUMEMTRACE_NULL_ /* RTLD_DEFAULT */, name);
        if (!found) {
            dlerror();
            found = cache;
        }
        __atomic_store_n(cache, found, __ATOMIC_RELAXED);
        is_finding = 0;
        errno = saved_errno;
    }
    if (found == cache)
        found = GPUMEMTRACE_NULL_;
    __builtin_memcpy(function, &found, sizeof found);
}

/* Always inlined, so that a stack begins in the caller. */
#define GPUMEMTRACE_FORWARD_OR_(absent, name, parameters, arguments) \
    static inline __attribute__((always_inline)) int name parameters \
    {                                                                \
        static void *cache_;                                         \
        int(*function_) parameters;                                  \
        gpumemtrace_find_(#name, &cache_, &function_);               \
        return function_ ? function_ arguments : (absent);           \
    }
#define GPUMEMTRACE_FORWARD_(name, parameters, arguments) \
    GPUMEMTRACE_FORWARD_OR_(-ENOSYS, name, parameters, arguments)

/* int gpumemtrace_active(void): 1 under the profiler, else 0. */
GPUMEMTRACE_FORWARD_OR_(0, gpumemtrace_active, (void), ())
GPUMEMTRACE_FUNCTIONS_(GPUMEMTRACE_FORWARD_)

struct gpumemtrace_operation_ {
    uint64_t session;
    struct gpumemtrace_session_report *report;
};

static inline void gpumemtrace_operation_end_(const struct gpumemtrace_operation_ *operation)
{
    if (operation->session &&
        gpumemtrace_session_stop(operation->session, operation->report) == -EINVAL)
        gpumemtrace_session_stop(operation->session, GPUMEMTRACE_NULL_);
}

/* Returns function(argument), with or without the profiler, and profiles the call as one session.
 * `options` and `report` may be NULL. Unless the call was reported, report->is_reported is 0. */
static inline void *gpumemtrace_profile_operation(const char *name, void *(*function)(void *),
                                                  void *argument,
                                                  const struct gpumemtrace_session_options *options,
                                                  struct gpumemtrace_session_report *report)
{
    struct gpumemtrace_operation_ operation
        __attribute__((cleanup(gpumemtrace_operation_end_))) = {0, report};
    if (report && report->size >= offsetof(struct gpumemtrace_session_report, is_sampled))
        report->is_reported = 0;
    if (!function)
        return GPUMEMTRACE_NULL_;
    gpumemtrace_profile_start(name, options, &operation.session);
    return function(argument);
}

struct gpumemtrace_block_ {
    uint64_t scope;
    const char *message;
};

static inline struct gpumemtrace_block_ gpumemtrace_block_start_(const char *label,
                                                                 const char *message)
{
    struct gpumemtrace_block_ block = {0, message};
    gpumemtrace_scope_start(label, &block.scope);
    return block;
}

static inline void gpumemtrace_block_end_(const struct gpumemtrace_block_ *block)
{
    if (block->message)
        gpumemtrace_scope_info(block->scope, block->message);
    gpumemtrace_scope_end(block->scope);
}

#define GPUMEMTRACE_PASTE_(a, b) a##b
#define GPUMEMTRACE_VARIABLE_(number) GPUMEMTRACE_PASTE_(gpumemtrace_block_, number)

/* Opens a scope until the end of the enclosing block. The second form logs as the scope ends, so
 * its message must last until then. */
#define GPUMEMTRACE_SCOPE(label) GPUMEMTRACE_LOGGED_SCOPE(label, GPUMEMTRACE_NULL_)

#ifdef __cplusplus
#define GPUMEMTRACE_LOGGED_SCOPE(label, message) \
    const gpumemtrace::scope GPUMEMTRACE_VARIABLE_(__COUNTER__)(label, message)

extern "C++" {
namespace gpumemtrace
{
/* A scope that ends with this object, and then logs `message` if there is one. */
class scope
{
  public:
    explicit scope(const char *label, const char *message = nullptr)
        : block_(gpumemtrace_block_start_(label, message))
    {
    }
    ~scope()
    {
        gpumemtrace_block_end_(&block_);
    }
    scope(const scope &) = delete;
    scope &operator=(const scope &) = delete;

    uint64_t id() const
    {
        return block_.scope;
    }

  private:
    gpumemtrace_block_ block_;
};
} // namespace gpumemtrace
}
#else
#define GPUMEMTRACE_LOGGED_SCOPE(label, message)                       \
    const struct gpumemtrace_block_ GPUMEMTRACE_VARIABLE_(__COUNTER__) \
        __attribute__((cleanup(gpumemtrace_block_end_), unused)) =     \
            gpumemtrace_block_start_(label, message)
#endif

#endif
#endif
