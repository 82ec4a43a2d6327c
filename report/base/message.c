#include "report/base/message.h"

#include "common/system.h"
#include "report/base/unicode.h"
#include "report/base/words.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_DRAW_NS = 500000000, REDRAW_NS = 100000000, BAR_COLUMNS = 30 };

static struct {
    uint64_t next_draw_ns;
    bool is_drawn, is_disabled;
} progress;

bool is_capable_terminal(FILE *stream)
{
    const char *terminal = getenv("TERM");
    return fileno(stream) >= 0 && isatty(fileno(stream)) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

bool stream_takes_colour(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR");
    return !(refusal && *refusal) && is_capable_terminal(stream);
}

void complain_to(FILE *stream, const char *format, ...)
{
    /* No allocation: this also reports that memory ran out. */
    char line[8192], shown[sizeof line];
    PRINT_ARGUMENTS(line, sizeof line, format);
    printable_copy(line, sizeof shown / 4 - 1, shown, sizeof shown);
    progress_clear();
    fprintf(stream, "gpumemtrace: %s\n", shown);
}

void progress_show(const char *activity, size_t done, size_t total)
{
    if (progress.is_disabled || !total)
        return;
    uint64_t now = system_clock_ns(CLOCK_MONOTONIC);
    if (!progress.next_draw_ns) {
        progress.is_disabled = !is_capable_terminal(stderr);
        progress.next_draw_ns = now + FIRST_DRAW_NS;
    }
    if (now < progress.next_draw_ns)
        return;
    progress.next_draw_ns = now + REDRAW_NS;
    progress.is_drawn = true;
    char bar[BAR_COLUMNS + 1] = "";
    for (size_t column = 0; column < BAR_COLUMNS; column++)
        bar[column] = column < done * BAR_COLUMNS / total ? '#' : '.';
    fprintf(stderr, "\r[%s] %3zu%% %s\033[K", bar, done * 100 / total, activity);
}

void progress_clear(void)
{
    if (progress.is_drawn)
        fputs("\r\033[K", stderr);
    progress.is_drawn = false;
}

void progress_disable(void)
{
    progress_clear();
    progress.is_disabled = true;
}
