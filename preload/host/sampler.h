/* Decides which host allocations are recorded; collector/inlet/sampling.h has the method. Any
 * thread. */
#pragma once

#include "collector/inlet/sampling.h"
#include "common/capture/format.h"
#include "common/settings.h"

/* Until sampler_init this says "exact", which sends every call down the slow path. */
extern struct sampler {
    enum host_mode mode; /* HOST_AUTO counts blocks exactly, and is HOST_EXACT here */
    size_t large_bytes;  /* blocks of this size never pass unseen */
    uint64_t mean_bytes;
} sampler;

/* Bytes up to and including this thread's next sample point. */
extern __thread int64_t sampler_countdown;

void sampler_init(const struct settings *settings);
/* Gives a forked child sample points of its own. */
void sampler_restart(void);
bool sampler_decide(size_t bytes);

/* The fast path of an allocation: a compare and a subtraction. If false, ask sampler_takes. */
static inline bool sampler_skips(size_t bytes)
{
    return bytes < sampler.large_bytes && (sampler_countdown -= (int64_t)bytes) > 0;
}

static inline bool sampler_takes(size_t bytes)
{
    return sampler.mode == HOST_EXACT || sampler_decide(bytes);
}

/* The fast path of a free: two loads. */
static inline bool sampler_may_know(const void *block)
{
    return sampler.mode == HOST_EXACT ||
           atomic_load_explicit(sample_filter_slot((uintptr_t)block), memory_order_relaxed);
}
