#include "report/view/phrases.h"

#include "report/base/unicode.h"
#include "report/model/family.h"

#include <inttypes.h>
#include <signal.h>

enum { LABEL_COMMAND_COLUMNS = 60, MAX_BYTES_PER_COLUMN = 4 };

const char *printable(struct run *run, const char *text)
{
    size_t columns = printable_width(text), size = (columns + 4) * MAX_BYTES_PER_COLUMN;
    SCOPED char *copy = allocate(size, 1);
    printable_copy(text, columns, copy, size);
    return intern(&run->strings, copy);
}

struct phrase phrase_fit(const char *text, size_t columns, bool is_padded)
{
    struct phrase phrase;
    size_t width = printable_copy(text, columns, phrase.text, sizeof phrase.text);
    if (is_padded && width < columns)
        phrase_add(&phrase, "%*s", (int)(columns - width), "");
    return phrase;
}

struct phrase command_phrase(const struct process *process, size_t columns)
{
    /* Where the command is too long, its absolute paths lose their directories first. */
    struct phrase whole = {""}, brief = {""};
    array_for_each (word, &process->command) {
        bool is_first = word == process->command.items;
        const char *gap = is_first ? "" : " ", *name = path_name(*word);
        phrase_add(&whole, "%s%s", gap, is_first ? name : *word);
        phrase_add(&brief, "%s%s", gap, is_first || (**word == '/' && *name) ? name : *word);
    }
    if (printable_width(whole.text) > columns)
        whole = brief;
    return phrase_fit(*whole.text ? whole.text : "a program", columns, false);
}

struct phrase process_phrase(const struct process *process)
{
    if (process->rank == UNKNOWN)
        return phrase_of("pid %" PRId64, process->pid);
    return phrase_of("rank %" PRId64 ", pid %" PRId64, process->rank, process->pid);
}

const char *process_label(const struct process *process)
{
    struct phrase label = phrase_of("%s (%s)", command_phrase(process, LABEL_COMMAND_COLUMNS).text,
                                    process_phrase(process).text);
    return intern(&process->run->strings, label.text);
}

struct phrase space_phrase(const struct space *space)
{
    static const char *const titles[KIND_COUNT] = {
        [KIND_HOST] = "Host",       [KIND_MMAP] = "Host mmap", [KIND_DEVICE] = "GPU",
        [KIND_MANAGED] = "Managed", [KIND_PINNED] = "Pinned",  [KIND_POOL] = "Pool",
        [KIND_SHARED] = "Shared",
    };
    struct phrase phrase = phrase_of("%s", titles[space->kind]);
    if (space->pool)
        phrase_add(&phrase, " %s", phrase_fit(space->pool, 30, false).text);
    if (space->device != NO_DEVICE)
        phrase_add(&phrase, "%s %d", space->kind == KIND_DEVICE ? "" : " on GPU", space->device);
    return phrase;
}

struct phrase scope_phrase(const char *path)
{
    return path ? phrase_of(", in \"%s\"", phrase_fit(path, 60, false).text) : (struct phrase){""};
}

static struct phrase signal_phrase(int64_t number)
{
#define NAMED(name) [name] = #name
    static const char *const names[] = {
        NAMED(SIGHUP),  NAMED(SIGINT),  NAMED(SIGQUIT), NAMED(SIGILL),  NAMED(SIGTRAP),
        NAMED(SIGABRT), NAMED(SIGBUS),  NAMED(SIGFPE),  NAMED(SIGKILL), NAMED(SIGUSR1),
        NAMED(SIGSEGV), NAMED(SIGUSR2), NAMED(SIGPIPE), NAMED(SIGALRM), NAMED(SIGTERM),
        NAMED(SIGXCPU), NAMED(SIGXFSZ), NAMED(SIGSYS),
    };
#undef NAMED
    struct phrase phrase = phrase_of("signal %" PRId64, number);
    if ((size_t)number < COUNT_OF(names) && names[number])
        phrase_add(&phrase, " (%s)", names[number]);
    return phrase;
}

struct phrase ending_phrase(const struct process *process)
{
    if (process->ended == ENDED_RUNNING)
        return phrase_of("has been running for %s",
                         time_words(process->last_ns - process->start_ns).text);
    /* Every other time in the report counts from the run's start. */
    struct phrase lasted =
        phrase_of("%s %s", process->is_root || !process->start_ns ? "after" : "at",
                  time_words(process->last_ns).text);
    if (process->ended == ENDED_EXEC)
        return phrase_of("became another program %s", lasted.text);
    if (process_was_dismissed(process))
        return phrase_of("was dismissed by pid %" PRId64 " %s", process->sender_pid, lasted.text);
    if (process->signal > 0)
        return phrase_of("was killed by %s %s", signal_phrase(process->signal).text, lasted.text);
    if (process->ended == ENDED_KILLED)
        return phrase_of("was killed %s", lasted.text);
    if (process->exit_status == UNKNOWN)
        return phrase_of("exited %s", lasted.text);
    return phrase_of("exited with status %" PRId64 " %s", process->exit_status, lasted.text);
}

struct phrase moment_phrase(const struct process *process, struct moment moment, int64_t time_ns)
{
    if (moment.kind == MOMENT_PEAK)
        return phrase_of("at the peak");
    if (moment.kind == MOMENT_OOM)
        return phrase_of("at the out-of-memory");
    if (moment.kind == MOMENT_TIME)
        return phrase_of("at %s", time_words(time_ns).text);
    if (process->ended == ENDED_RUNNING && !process->has_failed)
        return phrase_of("now");
    return phrase_of(process->is_complete &&
                             (process->ended == ENDED_EXIT || process_was_dismissed(process))
                         ? "at exit"
                         : "at the last update");
}

struct phrase asked_moment_phrase(struct moment moment)
{
    static const char *const names[] = {
        [MOMENT_PEAK] = "the peak", [MOMENT_END] = "the end", [MOMENT_OOM] = "the out-of-memory"};
    return moment.kind == MOMENT_TIME ? time_words(moment.time_ns)
                                      : phrase_of("%s", names[moment.kind]);
}

struct phrase asked_since_phrase(const struct filters *filters)
{
    return filters->last_ns ? phrase_of("over the last %s", time_words(filters->last_ns).text)
                            : phrase_of("since %s", time_words(filters->since_ns).text);
}

struct phrase asked_scope_phrase(const struct filters *filters)
{
    struct phrase phrase = scope_phrase(filters->scope);
    if (filters->has_since)
        phrase_add(&phrase, ", %s", asked_since_phrase(filters).text);
    if (filters->has_at)
        phrase_add(&phrase, ", until %s", asked_moment_phrase(filters->at).text);
    return phrase;
}

struct phrase oom_phrase(const struct oom *oom)
{
    struct phrase asker = phrase_fit(oom->pool ?: oom->call ?: "the program", 30, false);
    if (!oom_has_size(oom))
        return phrase_of("%s failed", asker.text);
    if (oom->requested_bytes > INT64_MAX)
        return phrase_of("%s asked for over 8 EiB", asker.text);
    return phrase_of("%s asked for %s", asker.text, size_words((int64_t)oom->requested_bytes).text);
}
