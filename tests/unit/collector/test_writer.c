/* The writer, against a naive reading of its file and the test's own books. */
#include "collector/capture/writer.h"
#include "collector/frames/frames.h"
#include "collector/inlet/inlet.h"
#include "common/capture/limits.h"
#include "tests/unit/collector/gpu_fixture.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SITES = 40000, KERNELS = 300, TICK_NS = 125000000 };

static struct writer writer;
static char folder[] = "/tmp/gpumemtrace-writer.XXXXXX", stem[64];
static bool is_slow; /* so that a rewrite gets through one drain in each turn */

static uint64_t seed = 1;
static uint32_t stacks[SITES];
static struct books {
    int64_t live[SITES], at_peak[SITES], level, peak, events;
} truth;
/* The sites that have changed since the peak. */
static int unpeaked[1 << 22], unpeaked_count;

static bool drain(void (*work)(struct writer *), struct writer *caller)
{
    caller->has_news = true;
    work(caller);
    if (is_slow)
        usleep(51000);
    return true;
}

static void toggle(int site)
{
    int64_t bytes = 1000 + site;
    if (truth.live[site])
        release(ORIGIN_PLAIN, (site + 1ull) << 20, 0);
    else
        allocate(ORIGIN_PLAIN, (site + 1ull) << 20, bytes, stacks[site]);
    truth.level += truth.live[site] ? -bytes : bytes;
    truth.live[site] = bytes - truth.live[site];
    truth.events++;
    unpeaked[unpeaked_count++] = site;
    if (truth.level <= truth.peak)
        return;
    truth.peak = truth.level;
    while (unpeaked_count--)
        truth.at_peak[unpeaked[unpeaked_count]] = truth.live[unpeaked[unpeaked_count]];
    unpeaked_count = 0;
}

static int tick(int toggles)
{
    while (toggles--)
        toggle(random_below(&seed, SITES));
    collector.core.time_ns += TICK_NS;
    return writer_update(&writer, false);
}

static void begin(enum events_mode mode, int sites)
{
    static const struct capture_process process;
    start();
    collector.core.log.keeps_recent = mode == EVENTS_RECENT;
    ck_assert(mkdtemp(folder));
    snprintf(stem, sizeof stem, "%s/capture", folder);
    writer = (struct writer){.state = {&process,
                                       {ENDED_RUNNING},
                                       &collector.core,
                                       &collector.gpu,
                                       &collector.pools,
                                       &collector.tensors,
                                       &collector.searches,
                                       &collector.scopes,
                                       &collector.resident},
                             .drain = drain};
    writer_init(&writer);
    writer_move(&writer, stem);
    for (int site = 0; site < sites; site++) {
        uint32_t location = frames_intern_location(&(struct capture_location){.address = site});
        frames_intern(0, &location, 1, &stacks[site]);
        toggle(site);
        if (site % 2)
            toggle(site);
    }
    ck_assert_int_eq(tick(0), 0);
}

static void end(void)
{
    unlink(writer.file.path);
    ck_assert_int_eq(rmdir(folder), 0);
    finish();
}

static struct reading_of_file {
    struct {
        int64_t epoch, live, at_peak;
    } sites[SITES];
    int64_t site_count, last_site, frames, level, peak, peak_epoch, launches[KERNELS];
    int64_t repeats[KERNELS + 1], spans;
    int64_t log, events, next_event;
    struct capture_progress progress;
} file;

static void read_record(uint64_t type, const union capture_record *record)
{
    if (type == RECORD_FRAME) {
        file.frames++;
    } else if (type == RECORD_SPACE) {
        file.level = record->space.live_bytes;
    } else if (type == RECORD_MARK) {
        file.peak = record->mark.bytes, file.peak_epoch = record->mark.epoch;
    } else if (type == RECORD_SITE) {
        if (record->site.id > file.site_count || record->site.stack > file.frames)
            ck_abort_msg("a site comes too early");
        file.site_count += record->site.id == file.site_count;
        file.sites[file.last_site = record->site.id] =
            (typeof(*file.sites)){record->site.epoch, record->site.live_bytes, 0};
    } else if (type == RECORD_SITE_MARK) {
        file.sites[file.last_site].at_peak = record->site_mark.bytes;
    } else if (type == RECORD_KERNEL) {
        file.launches[record->kernel.id] = record->kernel.launches;
    } else if (type == RECORD_SCOPE) {
        file.repeats[record->scope.id] = record->scope.count;
    } else if (type == RECORD_SCOPE_SPAN) {
        file.spans = record->scope_span.is_first ? 1 : file.spans + 1;
    } else if (type == RECORD_PROGRESS) {
        file.progress = record->progress;
    } else if (type == RECORD_EVENT_RANGE) {
        if (record->event_range.log != file.log)
            file.events = file.next_event = 0;
        ck_assert_int_ge(record->event_range.first, file.next_event);
        file.log = record->event_range.log, file.next_event = record->event_range.first;
    } else if (type == RECORD_EVENT) {
        file.events++, file.next_event++;
    }
}

/* What a kill would leave now. Returns the number of sites that are too low. */
static int check_file(void)
{
    static uint8_t bytes[64 << 20];
    FILE *in = fopen(writer.file.path, "r");
    size_t length = fread(bytes, 1, sizeof bytes, in), at = sizeof(struct capture_header);
    fclose(in);
    memset(&file, 0, sizeof file);
    for (struct chunk_header header; at < length; at += sizeof header + header.length) {
        memcpy(&header, bytes + at, sizeof header);
        const uint8_t *payload = bytes + at + sizeof header;
        union capture_record record;
        uint64_t type;
        for (struct capture_cursor rest = {payload, payload + header.length};
             capture_decode(&rest, &type, &record);)
            read_record(type, &record);
    }
    ck_assert_uint_eq(at, length);
    ck_assert_int_eq(file.level, truth.level);
    ck_assert_int_eq(file.peak, truth.peak);
    ck_assert_int_eq(file.progress.events_logged, truth.events);
    int too_low = 0, too_high = 0;
    for (int site = 0; site < file.site_count; site++) {
        int64_t live = file.sites[site].live;
        int64_t at_peak =
            file.peak_epoch > file.sites[site].epoch ? live : file.sites[site].at_peak;
        too_low += live < truth.live[site] || at_peak < truth.at_peak[site];
        too_high += live > truth.live[site] || at_peak > truth.at_peak[site];
    }
    ck_assert_int_eq(too_high, 0);
    ck_assert(!too_low || file.progress.stale & 1 << DETAIL_SITES);
    return too_low;
}

static void exit_and_check(void)
{
    writer.state.end.ended = ENDED_EXIT;
    ck_assert_int_eq(writer_update(&writer, true), 0);
    ck_assert_int_eq(check_file(), 0);
    ck_assert_int_eq(file.progress.stale, 0);
}

static void limit_files_to(rlim_t bytes)
{
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, RLIM_INFINITY}), 0);
}

START_TEST(the_old_file_stays_fresh_while_a_rewrite_goes_on)
{
    begin(EVENTS_GPU, SITES);
    while (writer.file.length < 4 << 20)
        tick(5000);
    writer.useful_length = 0;
    is_slow = true;
    int turns = 0;
    for (uint64_t inode = writer.file.inode; writer.file.inode == inode; turns++) {
        ck_assert_int_eq(tick(3000), 0);
        check_file();
        ck_assert_int_eq(file.events, truth.events);
    }
    ck_assert_int_gt(turns, 2);
    is_slow = false;
    tick(3000);
    ck_assert_int_gt(check_file(), 0);
    exit_and_check();
    ck_assert_int_eq(file.events, truth.events);
    end();
}
END_TEST

START_TEST(a_file_in_a_folder_that_may_not_be_changed_is_written_over)
{
    enum { NOBODY = 65534 };
    begin(EVENTS_GPU, SITES);
    tick(5000);
    capture_file_hold(&writer.file);
    struct capture_file before = writer.file;
    bool is_root = geteuid() == 0;
    ck_assert_int_eq(is_root ? seteuid(NOBODY) : chmod(folder, 0500), 0);
    writer.listed_at_rewrite -= MAX_ITEMS;
    do
        ck_assert_int_eq(tick(10), 0);
    while (writer.rewrite.is_running);
    ck_assert_int_eq(is_root ? seteuid(0) : chmod(folder, 0700), 0);
    ck_assert(writer.file.inode == before.inode && writer.useful_length == writer.file.length);
    check_file();
    exit_and_check();
    ck_assert_int_eq(file.events, truth.events);
    end();
}
END_TEST

START_TEST(an_exit_during_a_rewrite_leaves_one_whole_file)
{
    begin(EVENTS_GPU, SITES);
    writer.listed_at_rewrite -= MAX_ITEMS;
    is_slow = true;
    tick(100);
    ck_assert(writer.rewrite.is_running);
    exit_and_check();
    end();
}
END_TEST

/* What the collector had allocated may be gone, so none of it is used, not even to free it. */
START_TEST(giving_up_during_a_rewrite_touches_no_figures)
{
    begin(EVENTS_GPU, SITES);
    writer.listed_at_rewrite -= MAX_ITEMS;
    is_slow = true;
    tick(100);
    ck_assert(writer.rewrite.is_running);
    struct writer before = writer;
    writer.written.spaces.items = (void *)8;
    writer.rewrite.figures.bytes.items = (void *)8;
    inlet_fail(ENOMEM);
    ck_assert_int_eq(writer_update(&writer, false), -ENOMEM);
    writer.state.end.ended = ENDED_EXIT;
    ck_assert_int_eq(writer_update(&writer, true), -ENOMEM);
    writer = before;
    check_file();
    ck_assert(file.progress.failed);
    end();
}
END_TEST

START_TEST(a_steady_state_keeps_to_the_rate_and_ends_with_the_latest_events)
{
    enum { TICKS = 2000 };
    begin(EVENTS_RECENT, SITES);
    uint64_t bytes = 0, rewrites = 0;
    for (int i = 0; i < TICKS; i++) {
        struct capture_file before = writer.file;
        for (uint64_t kernel = 1; kernel <= KERNELS; kernel++) {
            char name[200] = "";
            snprintf(name, sizeof name, "%0199d", (int)kernel);
            if (!i)
                kernels_name(&collector.gpu.kernels, kernel, name, sizeof name - 1);
            SEND(name + 190, SCOPE_START, .address = 1);
            SEND(&(struct gpu_launch){0}, GPU_LAUNCH, .address = kernel, .bytes = STREAM_LEGACY);
            SEND(NULL, SCOPE_END, .address = 1);
        }
        for (int toggles = 0; toggles < 400; toggles++)
            toggle(random_below(&seed, 1000));
        ck_assert_int_eq(tick(0), 0);
        bool is_new = writer.file.inode != before.inode;
        rewrites += is_new;
        bytes += writer.file.length - (is_new ? 0 : before.length);
    }
    ck_assert_uint_gt(rewrites, 0);
    ck_assert_uint_lt(bytes / (TICKS / 8), 100000);
    check_file();
    ck_assert(file.progress.stale & 1 << DETAIL_COUNTS && file.progress.stale & 1 << DETAIL_SCOPES);
    for (int kernel = 0; kernel < KERNELS; kernel++)
        ck_assert(file.launches[kernel] > TICKS * 3 / 4 &&
                  file.repeats[kernel + 1] > TICKS * 3 / 4);
    exit_and_check();
    ck_assert_int_eq(file.repeats[KERNELS], TICKS);
    ck_assert(file.spans > MAX_SPANS / 4 && file.spans <= MAX_SPANS);
    ck_assert_int_eq(file.launches[KERNELS - 1], TICKS);
    ck_assert_int_eq(file.events, CAPTURE_RECENT_EVENTS);
    ck_assert_int_eq(file.next_event, truth.events);
    end();
}
END_TEST

START_TEST(a_file_that_reaches_its_size_limit_is_made_compact)
{
    begin(EVENTS_RECENT, 100);
    collector.core.spaces.items[0]->is_logged = false;
    int64_t events = truth.events;
    limit_files_to(500000);
    do
        toggle(random_below(&seed, 100));
    while (tick(0) == 0);
    truth.events = events;
    exit_and_check();
    ck_assert_int_eq(file.events, events);
    limit_files_to(RLIM_INFINITY);
    end();
}
END_TEST

RUN_TESTS(the_old_file_stays_fresh_while_a_rewrite_goes_on,
          a_file_in_a_folder_that_may_not_be_changed_is_written_over,
          an_exit_during_a_rewrite_leaves_one_whole_file,
          giving_up_during_a_rewrite_touches_no_figures,
          a_steady_state_keeps_to_the_rate_and_ends_with_the_latest_events,
          a_file_that_reaches_its_size_limit_is_made_compact)
