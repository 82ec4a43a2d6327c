/* The release's structs and constants. It compiles only with a header that has kept them: a struct
 * may grow at its end, but no member may move or change its type. */
#include "gpumemtrace.h"

typedef void (*visitor)(const struct gpumemtrace_finding *, void *);

#define SIZE(name, bytes) _Static_assert(sizeof(struct gpumemtrace_##name) >= (bytes), #name)
#define TYPE_OF(name, member) __typeof__(((struct gpumemtrace_##name *)0)->member)
#define MEMBER(name, member, type, offset)                                        \
    _Static_assert(offsetof(struct gpumemtrace_##name, member) == (offset) &&     \
                       __builtin_types_compatible_p(TYPE_OF(name, member), type), \
                   #name "." #member)
#define VALUE(name, value) _Static_assert((name) == (value), #name)

SIZE(usage, 40);
MEMBER(usage, size, size_t, 0);
MEMBER(usage, peak_bytes, uint64_t, 8);
MEMBER(usage, peak_increase_bytes, uint64_t, 16);
MEMBER(usage, delta_bytes, int64_t, 24);
MEMBER(usage, live_bytes, uint64_t, 32);

SIZE(probe_state, 64);
MEMBER(probe_state, size, size_t, 0);
MEMBER(probe_state, allocations_total, uint64_t, 8);
MEMBER(probe_state, oom_total, uint64_t, 16);
MEMBER(probe_state, max_generation_observed, uint64_t, 24);
MEMBER(probe_state, kernels_in_flight, uint64_t, 32);
MEMBER(probe_state, kernels_total, uint64_t, 40);
MEMBER(probe_state, vram_free_bytes, uint64_t, 48);
MEMBER(probe_state, vram_total_bytes, uint64_t, 56);

SIZE(stats, 64);
MEMBER(stats, size, size_t, 0);
MEMBER(stats, live_bytes, uint64_t, 8);
MEMBER(stats, peak_bytes, uint64_t, 16);
MEMBER(stats, live_blocks, uint64_t, 24);
MEMBER(stats, allocations, uint64_t, 32);
MEMBER(stats, frees, uint64_t, 40);
MEMBER(stats, free_ratio, double, 48);
MEMBER(stats, is_sampled, uint64_t, 56);

SIZE(finding, 56);
MEMBER(finding, size, size_t, 0);
MEMBER(finding, type, uint64_t, 8);
MEMBER(finding, name, const char *, 16);
MEMBER(finding, address, uint64_t, 24);
MEMBER(finding, bytes, uint64_t, 32);
MEMBER(finding, count, uint64_t, 40);
MEMBER(finding, stack, const char *, 48);

SIZE(session_options, 80);
MEMBER(session_options, size, size_t, 0);
MEMBER(session_options, spaces, const char *, 8);
MEMBER(session_options, path, const char *, 16);
MEMBER(session_options, time_limit_ns, uint64_t, 24);
MEMBER(session_options, short_lived_ns, uint64_t, 32);
MEMBER(session_options, min_duration_ns, uint64_t, 40);
MEMBER(session_options, min_peak_increase_bytes, uint64_t, 48);
MEMBER(session_options, trap, uint64_t, 56);
MEMBER(session_options, visit, visitor, 64);
MEMBER(session_options, context, void *, 72);

SIZE(session_report, 4752);
MEMBER(session_report, size, size_t, 0);
MEMBER(session_report, is_reported, uint64_t, 8);
MEMBER(session_report, is_sampled, uint64_t, 16);
MEMBER(session_report, duration_ns, uint64_t, 24);
MEMBER(session_report, peak_bytes, uint64_t, 32);
MEMBER(session_report, peak_increase_bytes, uint64_t, 40);
MEMBER(session_report, delta_bytes, int64_t, 48);
MEMBER(session_report, allocations, uint64_t, 56);
MEMBER(session_report, frees, uint64_t, 64);
MEMBER(session_report, total_bytes, uint64_t, 72);
MEMBER(session_report, mean_lifetime_ns, uint64_t, 80);
MEMBER(session_report, short_lived_blocks, uint64_t, 88);
MEMBER(session_report, still_live_blocks, uint64_t, 96);
MEMBER(session_report, still_live_bytes, uint64_t, 104);
MEMBER(session_report, kernels, uint64_t, 112);
MEMBER(session_report, transfers, uint64_t, 120);
MEMBER(session_report, transfer_bytes, uint64_t, 128);
MEMBER(session_report, errors, uint64_t, 136);
MEMBER(session_report, size_histogram, uint64_t[64], 144);
MEMBER(session_report, path, char[4096], 656);

VALUE(GPUMEMTRACE_NO_DEVICE, -1);
VALUE(GPUMEMTRACE_CATEGORY_NONE, 0);
VALUE(GPUMEMTRACE_CATEGORY_PARAMETER, 1);
VALUE(GPUMEMTRACE_CATEGORY_ACTIVATION, 2);
VALUE(GPUMEMTRACE_CATEGORY_GRADIENT, 3);
VALUE(GPUMEMTRACE_CATEGORY_OPTIMIZER, 4);
VALUE(GPUMEMTRACE_CATEGORY_OTHER, 5);
VALUE(GPUMEMTRACE_FINDING_SITE, 0);
VALUE(GPUMEMTRACE_FINDING_ERROR, 1);
VALUE(GPUMEMTRACE_FINDING_BLOCK, 2);

int main(void)
{
    return 0;
}
