#include "collector/inlet/control.h"

#include "collector/capture/writer.h"
#include "collector/instance.h"

struct collector the_collector;
static struct writer writer;
static uint64_t seen_progress;
static const struct estate *inherited; /* a forked child keeps it */

static uint64_t read_batch(const struct batch *batch)
{
    return collector_read(&the_collector, *batch);
}

static void gather_news(void)
{
    bool is_ending = writer.state.end.ended != ENDED_RUNNING;
    writer.has_news |= attempt_end(&the_collector.gpu, is_ending ? 0 : HELD_EVENT_PATIENCE_NS);
    writer.has_news |= inlet_progress() != seen_progress;
    seen_progress = inlet_progress();
    if (CHECKS_INVARIANTS && writer.has_news)
        collector_check(&the_collector);
}

static bool drain(void (*work)(struct writer *), struct writer *caller)
{
    return DRAIN(gather_news(); work(caller));
}

void collector_start(const struct settings *settings, void (*on_backlog)(void))
{
    collector_init(&the_collector, settings);
    the_collector.resident.surveyor.estate = inherited;
    inlet_init(read_batch, on_backlog);
    writer = (struct writer){.state = {.core = &the_collector.core,
                                       .gpu = &the_collector.gpu,
                                       .pools = &the_collector.pools,
                                       .tensors = &the_collector.tensors,
                                       .searches = &the_collector.searches,
                                       .scopes = &the_collector.scopes,
                                       .resident = &the_collector.resident},
                             .drain = drain};
    writer_init(&writer);
}

void collector_begin_capture(const struct capture_process *process, const char *stem)
{
    writer.state.process = process;
    the_collector.resident.surveyor.is_fork = process->is_fork;
    writer_move(&writer, stem);
}

int collector_update_capture(struct capture_end end, bool always)
{
    struct resident *resident = &the_collector.resident;
    enum look look = end.ended == ENDED_EXEC      ? LOOK_AT_EXEC
                     : end.ended != ENDED_RUNNING ? LOOK_LAST
                     : !resident->has_begun       ? LOOK_FIRST
                                                  : LOOK_ROUTINE;
    writer.has_news |= resident_look(resident, look, writer.state.process->is_root);
    writer.state.end = end;
    return writer_update(&writer, always);
}

void collector_hold_capture(void)
{
    capture_file_hold(&writer.file);
}

struct estate *collector_make_estate(void)
{
    struct estate *estate = NULL;
    the_collector.resident.has_forked = true;
    DRAIN(estate = estate_make(&the_collector.resident.surveyor.tracked, inherited));
    return estate;
}

void collector_drop_estate(struct estate *estate)
{
    estate_destroy(estate);
}

void collector_inherit(const struct estate *estate)
{
    the_collector.resident.surveyor.estate = inherited = estate;
}
