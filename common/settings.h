/* The GPUMEMTRACE_ variables, in one table. No allocation: any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SETTING_PREFIX "GPUMEMTRACE_"

/* X(NAME, member, type, default, allowed, meaning). A choice is stored as its place in `allowed`.
 */
// clang-format off
#define SETTINGS(X) \
    X(OUTPUT, output, TEXT, "", "a path", "run directory; %p pid, %h host, %t time") \
    X(REPORT, report, CHOICE, "stderr", "stderr, off", "where the exit report goes") \
    X(HOST, host, CHOICE, "auto", "exact, sampled, off, auto", "how host memory is tracked") \
    X(SAMPLE, sample, SIZE, "512KiB", "a size from 16 bytes to 1GiB", "mean bytes between samples") \
    X(DEPTH, depth, DEPTH, "128", "0 to 1024", "frames kept per stack") \
    X(UNWIND, unwind, CHOICE, "fast", "fast, libunwind", "the unwinder") \
    X(KERNELS, kernels, CHOICE, "count", "count, timed", "count kernels, or time them too") \
    X(POLL, poll, CHOICE, "on", "on, off", "ask the driver and NVML for memory figures") \
    X(EVENTS, events, CHOICE, "recent", "recent, gpu, all", "what the event log keeps") \
    X(VALIDATE, validate, CHOICE, "off", "off, on", "check copies and memsets") \
    X(POOLS, pools, CHOICE, "keep", "keep, bypass", "turn off the pools that cannot be seen into") \
    X(HOLDERS, holders, CHOICE, "auto", "auto, off", "look at the Python objects that hold tensors") \
    X(RUN_ID, run_id, TEXT, "", "any text", "joins separate roots into one run")
// clang-format on

/* HOST and EVENTS are enum host_mode and enum events_mode. */
enum { REPORT_STDERR, REPORT_OFF };
enum { UNWIND_FAST, UNWIND_LIBUNWIND };
enum { KERNELS_COUNT, KERNELS_TIMED };
enum { POLLING_ON, POLLING_OFF };
enum { POOLS_KEEP, POOLS_BYPASS };
enum { HOLDERS_AUTO, HOLDERS_OFF };

enum { SETTING_MAX_TEXT = 4096, MAX_DEPTH = 1024 };
enum setting_type { SETTING_TEXT, SETTING_CHOICE, SETTING_SIZE, SETTING_DEPTH };

#define SETTING_MEMBER_TEXT(member) char member[SETTING_MAX_TEXT];
#define SETTING_MEMBER_CHOICE(member) uint64_t member;
#define SETTING_MEMBER_SIZE(member) uint64_t member;
#define SETTING_MEMBER_DEPTH(member) uint64_t member;
struct settings {
#define X(NAME, member, type, ...) SETTING_MEMBER_##type(member)
    SETTINGS(X)
#undef X
};

struct setting {
    const char *name, *initial, *allowed, *meaning;
    enum setting_type type;
    unsigned offset;
};

/* Ends with an entry that has no name. */
extern const struct setting setting_table[];

void settings_init(struct settings *settings);
/* An empty value means the default. A bad one returns false and changes nothing. */
bool setting_parse(const struct setting *setting, const char *value, struct settings *settings);

struct text;
void setting_format(const struct setting *setting, const struct settings *settings,
                    struct text *out);
/* Reads every setting, and adds one line to `warnings` for each bad value or unknown name. */
void settings_read(char *const *environment, struct settings *settings, struct text *warnings);
/* getenv, which the program may have replaced. NULL when unset or empty. */
const char *environment_get(char *const *environment, const char *name);
