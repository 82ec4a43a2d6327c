#include "preload/host/sampler.h"

#include "common/system.h"

struct sampler sampler;
__thread int64_t sampler_countdown;
static __thread uint64_t random_state; /* 0 until the thread has its first sample point */

void sampler_init(const struct settings *settings)
{
    sampler.mean_bytes = settings->sample;
    sampler.mode = settings->host == HOST_AUTO ? HOST_EXACT : settings->host;
    if (sampler.mode != HOST_EXACT)
        sampler.large_bytes =
            sampler.mode == HOST_OFF ? (size_t)1 << 48 : sample_large_bytes(settings->sample);
}

void sampler_restart(void)
{
    random_state = 0;
    sampler_countdown = 0;
}

static uint64_t random_below(uint64_t bound)
{
    uint64_t mixed = random_state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
    return (unsigned __int128)mixed * bound >> 64;
}

static uint64_t longest_gap(void)
{
    return 2 * sampler.mean_bytes - sampler.large_bytes;
}

static int64_t next_gap(void)
{
    return sampler.large_bytes + random_below(longest_gap() - sampler.large_bytes + 1);
}

/* A thread starts at a random place among the points, not on one, or short threads would never be
 * sampled. That place falls in a gap with a chance that follows the gap's length. */
static int64_t first_gap(void)
{
    for (;;) {
        int64_t distance = 1 + random_below(longest_gap());
        if (distance <= next_gap())
            return distance;
    }
}

bool sampler_decide(size_t bytes)
{
    if (sampler.mode == HOST_OFF) {
        sampler_countdown = INT64_MAX;
        return false;
    }
    if (bytes >= sampler.large_bytes)
        return true;
    if (!random_state) {
        random_state = system_clock_ns(CLOCK_MONOTONIC) ^ (uint64_t)SYS(gettid) << 40;
        sampler_countdown = first_gap() - (int64_t)bytes;
    }
    if (sampler_countdown > 0)
        return false;
    sampler_countdown += next_gap();
    return true;
}
