#include "collector/inlet/control.h"

#include "collector/capture/writer.h"
#include "collector/instance.h"

struct collector the_collector;
static struct writer writer;
static uint64_t written_progress;

static uint64_t read_batch(const struct batch *batch)
{
    return collector_read(&the_collector, *batch);
}

void collector_start(const struct settings *settings, void (*on_backlog)(void))
{
    collector_init(&the_collector, settings);
    inlet_init(read_batch, on_backlog);
    writer = (struct writer){.state = {.core = &the_collector.core,
                                       .gpu = &the_collector.gpu,
                                       .scopes = &the_collector.scopes}};
}

void collector_begin_capture(const struct capture_process *process, const char *stem)
{
    writer.state.process = process;
    writer.stem = stem;
    writer.file.path[0] = 0;
}

static bool encode_if_due(bool always)
{
    bool is_ending = writer.state.end.ended != ENDED_RUNNING;
    bool has_news = attempt_end(&the_collector.gpu, is_ending ? 0 : HELD_EVENT_PATIENCE_NS);
    if (!always && !writer_is_due(&writer, has_news || inlet_progress() != written_progress))
        return false;
    if (CHECKS_INVARIANTS)
        collector_check(&the_collector);
    written_progress = inlet_progress();
    writer_encode(&writer);
    return true;
}

int collector_update_capture(struct capture_end end, bool always)
{
    writer.state.end = end;
    bool is_encoded = false;
    if (!DRAIN(is_encoded = encode_if_due(always)))
        return writer_give_up(&writer, always);
    return is_encoded ? writer_write(&writer, always) : 0;
}

void collector_hold_capture(void)
{
    capture_file_hold(&writer.file);
}
