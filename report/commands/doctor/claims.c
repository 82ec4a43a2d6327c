#include "report/commands/doctor/claims.h"

#include "report/analysis/breakdown.h"

#include <inttypes.h>
#include <string.h>

/* The driver's figures move by its page tables and its own small pools. */
enum { SLACK_BYTES = 32 << 20 };

static int64_t share_of(const struct breakdown *breakdown, const char *owner)
{
    array_for_each (share, &breakdown->shares)
        if (strcmp(share->owner, owner) == 0)
            return share->bytes;
    return 0;
}

static int64_t own_bytes(const struct breakdown *breakdown)
{
    static const char *const not_ours[] = {"other processes", "processes not visible here",
                                           "unexplained", NULL};
    if (share_of(breakdown, "CUDA context") == UNKNOWN ||
        share_of(breakdown, "loaded kernels") == UNKNOWN)
        return UNKNOWN;
    int64_t bytes = 0;
    array_for_each (share, &breakdown->shares)
        if (share->bytes != UNKNOWN && !equals_any(share->owner, not_ours))
            bytes += share->bytes;
    return bytes;
}

static const struct space *space_or_empty(const struct process *process, enum space_kind kind,
                                          int device)
{
    static const struct space empty;
    return process_find_space(process, kind, device, NULL) ?: &empty;
}

static struct claim judge_ledger(const struct process *process, const struct figures *figures,
                                 const struct breakdown *at_end)
{
    const struct space *device = space_or_empty(process, KIND_DEVICE, 0);
    const struct {
        const char *name;
        int64_t recorded, counted;
    } rows[] = {
        {"device blocks", device->allocations, figures->allocations},
        {"bytes at the peak", space_peak(device), figures->peak_bytes},
        {"bytes at the end", device->live.bytes, figures->live_bytes},
        {"bytes whose stack leads to the program", share_of(at_end, "program"),
         figures->live_bytes},
        {"pinned bytes", space_or_empty(process, KIND_PINNED, NO_DEVICE)->live.bytes,
         figures->pinned_bytes},
        {"kernels", (int64_t)process->probe.kernels_total, figures->kernels},
        {"errors", (int64_t)process->errors.count, 0},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].recorded != rows[i].counted)
            return (struct claim){"ledger", VERDICT_MISMATCH, false,
                                  phrase_of("%" PRId64 " %s, but the program counted %" PRId64,
                                            rows[i].recorded, rows[i].name, rows[i].counted)};
    return (struct claim){"ledger", VERDICT_OK, false,
                          phrase_of("%s and %s at the end, to the byte as the program counted",
                                    counted_words(device->allocations, "block").text,
                                    size_words(device->live.bytes).text)};
}

static struct claim compare(const char *name, int64_t ours, const char *source, int64_t theirs,
                            bool is_shared)
{
    struct claim claim = {.name = name, .verdict = VERDICT_UNKNOWN, .is_shared = is_shared};
    struct phrase gives = phrase_of("%s gives %s", source, size_words(theirs).text);
    if (theirs == FIGURE_UNKNOWN) {
        claim.saying = phrase_of("%s gives no figure here", source);
    } else if (ours == UNKNOWN) {
        claim.saying = phrase_of("the profiler could not measure it; %s", gives.text);
    } else if (llabs(ours - theirs) <= (is_shared ? SLACK_BYTES : 0)) {
        claim.verdict = VERDICT_OK;
        claim.saying = phrase_of("%s, and %s", size_words(ours).text, gives.text);
    } else {
        claim.verdict = VERDICT_MISMATCH;
        claim.saying = phrase_of("%s, but %s (%s)", size_words(ours).text, gives.text,
                                 change_words(theirs - ours).text);
    }
    return claim;
}

/* An MPS limit lowers CUDA's free figure and not its total, so their difference is not in use. */
static struct claim judge_use(const struct figures *figures, int64_t used_bytes)
{
    bool is_limited = figures->nvml_free_bytes != FIGURE_UNKNOWN &&
                      figures->nvml_free_bytes - figures->free_at_end > SLACK_BYTES;
    struct claim by_driver = compare("memory in use", used_bytes, "cuMemGetInfo",
                                     figures->total_bytes - figures->free_at_end, true);
    return is_limited ? compare(by_driver.name, used_bytes, "NVML", figures->nvml_used_bytes, true)
                      : by_driver;
}

void claims_judge(const struct process *process, const struct figures *figures,
                  struct claim claims[CLAIM_COUNT])
{
    SCOPED struct breakdown at_end = device_breakdown(process, 0, AT_END);
    const struct claim judged[CLAIM_COUNT] = {
        judge_ledger(process, figures, &at_end),
        compare("peak", space_peak(space_or_empty(process, KIND_DEVICE, 0)),
                "the fall in free memory", figures->free_at_start - figures->free_at_peak, true),
        compare("pool cache", share_of(&at_end, "pool cache"), "the driver",
                figures->pool_cache_bytes, false),
        judge_use(figures, at_end.used_bytes),
        compare("this process, with its context", own_bytes(&at_end), "NVML",
                figures->nvml_own_bytes, true),
    };
    memcpy(claims, judged, sizeof judged);
}
