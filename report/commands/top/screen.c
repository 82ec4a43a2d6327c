#include "report/commands/top/screen.h"

#include "report/base/unicode.h"
#include "report/view/phrases.h"

#include <string.h>
#include <sys/param.h>

enum { MAX_COLUMNS = 1000, BAR_COLUMNS = 24, SPACE_COLUMNS = 22, NEARLY_FULL_PERCENT = 90 };
/* The empty line and the heading above each list of sites. */
enum { LIST_HEADING_ROWS = 2 };

#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define RED "\033[1;31m"
#define REVERSED "\033[7m"

struct screen {
    FILE *out;
    struct screen_style style;
    size_t rows_left;
};

/* `look` may be NULL. */
__attribute__((format(printf, 3, 4))) static void line(struct screen *screen, const char *look,
                                                       const char *format, ...)
{
    if (!screen->rows_left)
        return;
    screen->rows_left--;
    char raw[4 * MAX_COLUMNS + 8], shown[sizeof raw];
    PRINT_ARGUMENTS(raw, sizeof raw, format);
    printable_copy(raw, MIN(screen->style.size.columns, MAX_COLUMNS), shown, sizeof shown);
    bool is_styled = look && screen->style.has_colour;
    fprintf(screen->out, "%s%s%s\n", is_styled ? look : "", shown, is_styled ? "\033[0m" : "");
}

static void blank(struct screen *screen)
{
    line(screen, NULL, "%s", "");
}

/* A bar, and then the figures. The capacity may be unknown. */
static void show_gauge(struct screen *screen, const char *name, int64_t bytes, int64_t capacity,
                       const char *rest)
{
    double share = capacity > 0 ? (double)bytes / (double)capacity : 0;
    char bar[BAR_COLUMNS + 1] = "";
    for (int column = 0; column < BAR_COLUMNS; column++)
        bar[column] = column + 0.5 < share * BAR_COLUMNS ? '#' : '.';
    line(screen, share * 100 >= NEARLY_FULL_PERCENT ? RED : NULL, "%-6s [%s] %4s %10s of %s  %s",
         name, bar, capacity > 0 ? share_words(bytes, capacity).text : "", size_words(bytes).text,
         size_words(capacity).text, rest);
}

static void show_gpu(struct screen *screen, const struct gpu *gpu, bool names_host)
{
    show_gauge(screen, phrase_of("GPU %d", gpu->ordinal).text, gpu->held_bytes, gpu->capacity_bytes,
               phrase_of("%s%s%s", gpu->name ? gpu->name : "", names_host ? " on " : "",
                         names_host ? gpu->host : "")
                   .text);
}

/* The job's resident memory on the chosen process's host, and its largest owners. */
static void show_host(struct screen *screen, const struct live_view *view,
                      const struct process *process)
{
    enum { OWNERS_SHOWN = 3 };
    const struct host *host = hosts_find(&view->hosts, process);
    if (!host)
        return;
    struct tenancy now = host_at(host, host_last_ns(host));
    SCOPED_TENANCY struct tenancy peak = host_peak(host);
    show_gauge(screen, "Host", now.account.bytes,
               host->limit_bytes > 0 ? host->limit_bytes : host->machine_bytes,
               phrase_of("resident; peak %s", size_words(peak.account.bytes).text).text);
    SCOPED struct owner_list owners = account_owners(&now.account);
    struct phrase list = {""};
    for (size_t i = 0; i < MIN(owners.count, OWNERS_SHOWN) && owners.items[i].bytes; i++)
        phrase_list(&list, phrase_of("%s %s", size_words(owners.items[i].bytes).text,
                                     owner_name(owners.items[i].owner))
                               .text);
    line(screen, NULL, "       %s", list.text);
}

static void show_gpus(struct screen *screen, const struct live_view *view, size_t rows)
{
    bool has_hosts = gpus_span_hosts(&view->gpus);
    size_t count = view->gpus.count, shown = count > rows ? rows - 1 : count;
    for (size_t i = 0; i < shown; i++)
        show_gpu(screen, &view->gpus.items[i], has_hosts);
    if (shown < count)
        line(screen, FAINT, "and %s", counted_words((int64_t)(count - shown), "more GPU").text);
}

static struct phrase level_phrase(const struct space *space, int64_t bytes)
{
    return phrase_of("%s%s", space->is_sampled ? "~" : "", size_words(bytes).text);
}

/* The rows scroll to keep the chosen one in the middle. */
static void show_spaces(struct screen *screen, const struct live_view *view, size_t rows)
{
    size_t count = view->spaces.count, shown = MIN(count, rows);
    size_t first = MIN(view->chosen - MIN(view->chosen, shown / 2), count - shown);
    struct phrase heading = shown < count ? phrase_of("SPACE, %zu of %zu", view->chosen + 1, count)
                                          : phrase_of("SPACE");
    line(screen, BOLD, "  %-*s %11s %11s %10s  PROCESS", SPACE_COLUMNS, heading.text, "HELD",
         "PEAK", "BLOCKS");
    for (size_t i = first; i < first + shown; i++) {
        const struct space *space = view->spaces.items[i];
        const struct process *process = space->process;
        line(screen, i == view->chosen ? REVERSED : NULL, "%c %s %11s %11s %10s  %s%s%s",
             i == view->chosen ? '>' : ' ',
             phrase_fit(space_phrase(space).text, SPACE_COLUMNS, true).text,
             level_phrase(space, space->live.bytes).text,
             level_phrase(space, space_peak(space)).text, count_words(space->live.blocks).text,
             process_phrase(process).text, process->ended == ENDED_RUNNING ? "" : ", ended",
             stale_remark(process_may_be_stale(process)));
    }
}

static void show_probe(struct screen *screen, const struct process *process)
{
    const struct capture_probe *probe = &process->probe;
    if (!process->devices.count && probe->oom_total <= 0)
        return;
    line(screen, NULL, "Probe  %s, %s out of memory, generation %s",
         counted_words(probe->allocations_total, "allocation").text,
         count_words(probe->oom_total).text, count_words(probe->max_generation_observed).text);
    line(screen, NULL, "       %s, %s in flight; free on the GPUs: %s of %s",
         counted_words(probe->kernels_total, "kernel").text,
         count_words(probe->kernels_in_flight).text, size_words(probe->vram_free_bytes).text,
         size_words(probe->vram_total_bytes).text);
}

/* The first has all that it says, and the others a line each. */
static void show_findings(struct screen *screen, const struct findings *findings, size_t most)
{
    size_t count = 0;
    array_for_each (finding, findings) {
        if (finding->is_repeat || count++ >= most)
            continue;
        const char *summary = finding->line_count ? finding->lines->summary : "";
        line(screen, RED, "%s%s%s", finding_heading(finding), *summary ? ": " : "", summary);
        if (count == 1) {
            line(screen, NULL, "   %s", finding->evidence);
            line(screen, NULL, "   %s", finding->next_step);
        }
    }
    if (count > most)
        line(screen, FAINT, "and %s", counted_words((int64_t)(count - most), "more finding").text);
}

static void show_sites(struct screen *screen, const struct live_view *view,
                       const struct space *space)
{
    /* Each list may take what the other leaves of its half. */
    size_t rows = screen->rows_left - MIN(screen->rows_left, 2 * LIST_HEADING_ROWS);
    size_t most = screen->style.top ? screen->style.top : rows;
    size_t largest = MIN(view->largest.count, most), growing = MIN(view->growing.count, most);
    largest = MIN(largest, rows - MIN(growing, rows / 2));

    blank(screen);
    line(screen, BOLD, "%s, %s%s%s",
         view->run.filters->order == BY_HELD ? "Largest sites" : "Allocated in all",
         space_phrase(space).text, space->process->ended == ENDED_RUNNING ? "" : ", at the end",
         view->largest.count ? "" : ": none");
    for (size_t i = 0; i < largest; i++) {
        const struct ranked *row = &view->largest.items[i];
        line(screen, NULL, "%12s %13s  %s", level_phrase(space, row->held.bytes).text,
             counted_words(row->held.blocks, "block").text, row->summary);
    }
    blank(screen);
    line(screen, BOLD, "Fastest growing, over the last %s%s", time_words(view->growth_ns).text,
         growing ? "" : ": none");
    for (size_t i = 0; i < growing && view->growth_ns > 0; i++) {
        const struct gain *gain = &view->growing.items[i];
        line(screen, gain->is_steady ? RED : NULL, "%12s %11s/s  %s%s",
             change_words(gain->bytes).text, size_words(gain->per_second).text,
             gain->is_steady ? "steady: " : "", gain->summary);
    }
}

static void show_view(struct screen *screen, const struct live_view *view)
{
    const struct run *run = &view->run;
    const struct space *space = view->spaces.count ? view->spaces.items[view->chosen] : NULL;
    const struct process *process = space ? space->process : run->processes.items[0];
    struct phrase rest =
        phrase_of(" (%s) %s", process_phrase(process).text, ending_phrase(process).text);
    int room = (int)MIN(screen->style.size.columns, PHRASE_COLUMNS) - (int)strlen(rest.text);
    line(screen, BOLD, "%s%s", command_phrase(process, MAX(room, 12)).text, rest.text);
    size_t quarter = MAX(screen->style.size.rows / 4, 2);
    show_findings(screen, &view->findings, quarter / 2);
    if (screen->style.trouble)
        line(screen, RED, "Not updating: %s", screen->style.trouble);
    else if (process->notes.count || run->warnings.count)
        line(screen, RED, "%s",
             process->notes.count ? process->notes.items[0] : run->warnings.items[0]);

    if (view->is_running)
        show_gpus(screen, view, quarter);
    show_host(screen, view, process);
    show_probe(screen, process);
    blank(screen);
    if (space) {
        show_spaces(screen, view, quarter);
        show_sites(screen, view, space);
    } else {
        line(screen, NULL, "No memory is on record.");
    }
}

char *screen_render(const struct live_view *view, struct screen_style style)
{
    char *text;
    size_t length;
    struct screen screen = {memory_stream_open(&text, &length), style,
                            style.size.rows - style.is_live};
    show_view(&screen, view);
    if (style.is_live) {
        while (screen.rows_left)
            blank(&screen);
        screen.rows_left = 1;
        line(&screen, view->is_running ? FAINT : BOLD, "%sq quits; up and down choose a space",
             view->is_running ? "" : "The job has ended. ");
    }
    memory_stream_close(screen.out);
    return text;
}
