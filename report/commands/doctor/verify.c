/* gpumemtrace doctor --verify: profiles the built-in program by each route, and prints the claims.
 */
#include "report/base/message.h"
#include "report/commands/doctor/claims.h"
#include "report/commands/doctor/trial.h"
#include "report/commands/library.h"

#include <string.h>

enum { ATTEMPTS = 3, JITTER_BYTES = 8 << 20, STATUS_MISMATCH = 1 };

struct check {
    const char *program, *library;
    int counts[VERDICT_MISMATCH + 1];
    bool has_named_device;
    bool has_hung;          /* so no further route is tried */
    char why_unusable[512]; /* of the latest route that failed without the profiler too */
};

/* False if the program fails without the profiler too, which then is not to blame. */
static bool blame(struct check *check, const struct route *route, const struct trial *profiled)
{
    struct trial plain;
    trial_run(check->program, NULL, route, &plain);
    trial_deinit(&plain);
    check->has_hung = profiled->end == TRIAL_HUNG;
    if (plain.end != TRIAL_DONE) {
        memcpy(check->why_unusable, plain.why, sizeof plain.why);
        return false;
    }
    check->counts[VERDICT_MISMATCH]++;
    diagnose(VERDICT_MISMATCH, route->title, "the program fails only under the profiler: %s",
             profiled->why);
    return true;
}

static bool has_mismatch(const struct claim *claims, bool is_shared)
{
    for (int i = 0; i < CLAIM_COUNT; i++)
        if (claims[i].verdict == VERDICT_MISMATCH && claims[i].is_shared == is_shared)
            return true;
    return false;
}

/* On a GPU that no other process disturbs, every attempt reads about the same free figures. */
static bool is_disturbed(const struct figures *now, const struct figures *first)
{
    return now->swing_bytes > JITTER_BYTES ||
           llabs(now->free_at_start - first->free_at_start) > JITTER_BYTES ||
           llabs(now->free_at_peak - first->free_at_peak) > JITTER_BYTES ||
           llabs(now->free_at_end - first->free_at_end) > JITTER_BYTES;
}

static void tell_claims(struct check *check, const struct route *route, struct claim *claims,
                        bool was_disturbed)
{
    for (struct claim *claim = claims; claim < claims + CLAIM_COUNT; claim++) {
        if (claim->verdict == VERDICT_MISMATCH && claim->is_shared && was_disturbed) {
            claim->verdict = VERDICT_UNKNOWN;
            claim->saying = phrase_of("another process kept changing the GPU's free memory");
        }
        check->counts[claim->verdict]++;
        diagnose(claim->verdict, route->title, "%s: %s", claim->name, claim->saying.text);
    }
}

/* What another process may have caused is tried again. False if the route is of no use here. */
static bool check_route(struct check *check, const struct route *route)
{
    struct figures first = {0};
    bool was_disturbed = false;
    for (int attempt = 1;; attempt++) {
        __attribute__((cleanup(trial_deinit))) struct trial trial;
        trial_run(check->program, check->library, route, &trial);
        if (trial.end == TRIAL_NO_ROOM && attempt < ATTEMPTS)
            continue;
        if (trial.end != TRIAL_DONE)
            return blame(check, route, &trial);
        if (!check->has_named_device)
            diagnose(VERDICT_OK, "device", "GPU 0, %s", trial.figures.device_name);
        check->has_named_device = true;
        if (attempt == 1)
            first = trial.figures;
        was_disturbed |= is_disturbed(&trial.figures, &first);
        struct claim claims[CLAIM_COUNT];
        claims_judge(trial.run.processes.items[0], &trial.figures, claims);
        if (attempt == ATTEMPTS || has_mismatch(claims, false) || !has_mismatch(claims, true)) {
            tell_claims(check, route, claims, was_disturbed);
            return true;
        }
    }
}

static void check_further_route(struct check *check, const struct route *route)
{
    if (check->has_hung || check_route(check, route))
        return;
    check->counts[VERDICT_UNKNOWN]++;
    diagnose(VERDICT_UNKNOWN, route->title, "the program fails without the profiler too: %s",
             check->why_unusable);
}

/* One that is newer than the driver does not start, and the search goes on. */
static bool try_runtime(const char *path, void *context)
{
    struct check *check = context;
    if (!check_route(check, &(struct route){"cudart dlsym", "dlsym", path})) {
        diagnose(VERDICT_NOTE, "cudart", "%s fails without the profiler too: %s", path,
                 check->why_unusable);
        return check->has_hung;
    }
    check_further_route(check, &(struct route){"cudart", "linked", path});
    diagnose(VERDICT_NOTE, "cudart", "the runtime was %s", path);
    return true;
}

int verify_machine(void)
{
    SCOPED char *library = companion_path(LIBRARY_NAME);
    SCOPED char *program = library ? companion_path(VERIFY_PROGRAM) : NULL;
    if (!program)
        return STATUS_ERROR;
    trials_init();
    struct check check = {.program = program, .library = library};
    if (!check_route(&check, &(struct route){"dlsym", "dlsym", NULL})) {
        complain("no GPU can be used, even without the profiler: %s; see gpumemtrace doctor",
                 check.why_unusable);
        return STATUS_ERROR;
    }
    check_further_route(&check, &(struct route){"linked", "linked", NULL});
    check_further_route(&check, &(struct route){"look-up", "look-up", NULL});
    if (!check.has_hung && !seek_runtime(try_runtime, &check)) {
        check.counts[VERDICT_UNKNOWN]++;
        diagnose(VERDICT_UNKNOWN, "cudart",
                 "found no runtime that works here; CUDA_HOME names one");
    }
    if (check.has_hung)
        diagnose(VERDICT_NOTE, "routes", "after a run that hung, no further route was tried");
    printf("%d ok, %d unknown, %d mismatched\n", check.counts[VERDICT_OK],
           check.counts[VERDICT_UNKNOWN], check.counts[VERDICT_MISMATCH]);
    return check.counts[VERDICT_MISMATCH] ? STATUS_MISMATCH : STATUS_FINE;
}
