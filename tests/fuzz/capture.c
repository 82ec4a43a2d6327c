/* libFuzzer's target: any bytes as a capture, read and rendered under each kind of filter. */
#include "report/base/message.h"
#include "report/formats/formats.h"
#include "report/view/budget.h"
#include "report/view/remarks.h"

#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *directory, *paths[2];
static FILE *sink;

static void remove_files(void)
{
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        unlink(paths[i]);
    rmdir(directory);
}

static void set_up(void)
{
    const char *parent = getenv("TMPDIR");
    directory = string_printf("%s/gpumemtrace-fuzz.XXXXXX", parent ? parent : "/tmp");
    sink = fopen("/dev/null", "w");
    if (!sink || !mkdtemp(directory))
        abort();
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        paths[i] = string_printf("%s/%zu" CAPTURE_SUFFIX, directory, i);
    atexit(remove_files);
    progress_disable();
}

/* Otherwise nearly every mutation would stop at a checksum. A chunk that overruns is cut to fit. */
static void repair_chunks(uint8_t *bytes, size_t size)
{
    struct chunk_header header;
    for (size_t at = sizeof(struct capture_header); at + sizeof header <= size;
         at += header.length) {
        memcpy(&header, bytes + at, sizeof header);
        size_t left = size - at - sizeof header;
        header.length = header.length < left ? header.length : left;
        chunk_seal(bytes + at, header.kind, header.length);
        at += sizeof header;
    }
}

static void write_file(const char *path, const uint8_t *bytes, size_t size)
{
    /* Some file systems flush a file that is truncated and written again. */
    unlink(path);
    FILE *file = fopen(path, "w");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        abort();
}

typedef void writer(FILE *out, struct run *run, const struct filters *filters);

static writer *const writers[] = {
#define X(name, ...) write_##name,
    FORMATS(X)
#undef X
};

/* Any format is written last, since some narrow the run's selection. */
static void render(const struct filters *filters, writer *write_any)
{
    struct run run;
    if (run_open(&run, directory, filters)) {
        write_text(sink, &run, filters);
        write_json(sink, &run, filters);
        const struct budget budget = {
            "device", {KIND_DEVICE, NO_DEVICE}, !filters->has_at, .bytes = 1 << 20};
        free(audit_budget(&run, &budget, filters).breaches.items);
        const struct budget resident = {"resident", .is_on_peak = true, .is_on_resident = true};
        free(audit_budget(&run, &resident, filters).breaches.items);
        write_any(sink, &run, filters);
        warn_of_caveats(&run);
    }
    run_discard(&run);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!directory)
        set_up();
    /* Where both copies are sound, the run has two processes on one GPU. */
    write_file(paths[0], data, size);
    SCOPED uint8_t *repaired = memcpy(allocate(size, 1), data, size);
    repair_chunks(repaired, size);
    write_file(paths[1], repaired, size);

    const char *pattern = "att*n";
    const struct filters choices[] = {
        {.load.with_events = true},
        {.has_at = true, .at = {.kind = MOMENT_OOM}, .ignored = {&pattern, 1, 1}},
        {.has_at = true, .at = {MOMENT_TIME, 4500000000}, .top = 1},
        {.has_since = true, .since_ns = 2500000000},
        {.scope = "step"},
    };
    uint32_t lot = capture_crc(data, size);
    writer *write_any = writers[(lot >> 16) % COUNT_OF(writers)];
    render(&choices[0], write_any);
    render(&choices[1 + lot % (COUNT_OF(choices) - 1)], write_any);
    return 0;
}
