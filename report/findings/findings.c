#include "report/findings/rules.h"

#include "report/view/standing.h"

#include <string.h>
#include <sys/param.h>

/* A helper process is examined only from this size. */
enum { LEAST_HELPER_BYTES = 16 << 20 };

const char *finding_kind_name(enum finding_kind kind)
{
#define X(NAME, name) #name,
    static const char *const names[] = {FINDING_KINDS(X)};
#undef X
    return names[kind];
}

const char *memory_words(enum space_kind kind)
{
    static const char *const words[KIND_COUNT] = {
        [KIND_HOST] = "host memory",     [KIND_MMAP] = "host memory",
        [KIND_DEVICE] = "GPU memory",    [KIND_MANAGED] = "managed memory",
        [KIND_PINNED] = "pinned memory", [KIND_POOL] = "GPU memory",
        [KIND_SHARED] = "shared memory"};
    return words[kind];
}

const char *sentence(struct inquiry *inquiry, const char *format, ...)
{
    char text[4096];
    PRINT_ARGUMENTS(text, sizeof text, format);
    return intern(&inquiry->run->strings, text);
}

struct finding *add_finding(struct inquiry *inquiry, enum finding_kind kind, const char *space,
                            int64_t bytes, const struct frame *stack)
{
    return array_push(inquiry->findings, {.kind = kind,
                                          .process = inquiry->process,
                                          .space = space,
                                          .bytes = bytes,
                                          .stack = stack});
}

void add_summary(struct finding *finding, const char *lead, const char *summary)
{
    if (finding->line_count < MAX_FINDING_LINES)
        finding->lines[finding->line_count++] =
            (struct finding_line){intern(&finding->process->run->strings, lead), summary};
}

void add_line(struct finding *finding, const char *lead, const struct space *space,
              const struct frame *stack)
{
    add_summary(finding, lead, stack_summary_in(finding->process->run, space, stack, ROW_COLUMNS));
}

void add_rows(struct finding *finding, const struct ranking *rows, size_t most)
{
    for (const struct ranked *row = rows->items; row < rows->items + MIN(rows->count, most); row++)
        add_summary(finding, phrase_of("%s at", size_words(row->held.bytes).text).text,
                    row->summary);
}

static void examine(struct findings *findings, const struct process *process, unsigned kinds)
{
    struct inquiry inquiry = {process->run, process, findings, {0}};
    find_oom_cause(&inquiry);
    find_errors(&inquiry);
    if (kinds & 1U << FINDING_LEAK)
        find_leaks(&inquiry);
    find_stray_contexts(&inquiry);
    find_opaque_pools(&inquiry);
    find_unfreed(&inquiry);
    find_churn(&inquiry);
    find_retained_heap(&inquiry);
    free(inquiry.explained.slots);
}

static void examine_hosts(struct findings *findings, struct run *run)
{
    SCOPED_HOSTS struct hosts hosts = run_hosts(run);
    SCOPED struct table parents = {0};
    array_for_each (host, &hosts) {
        array_for_each (place, &host->processes) {
            const struct process *process = *place;
            find_memory_kill(&(struct inquiry){run, process, findings, {0}}, host);
            array_for_each (account, &process->resident.history) {
                const struct process *parent =
                    account->owners[OWNER_COPIED] ? forked_from(process, account->time_ns) : NULL;
                if (parent && table_add(&parents, (uintptr_t)parent))
                    find_copies(&(struct inquiry){run, parent, findings, {0}}, host);
            }
        }
    }
}

struct placed {
    struct finding finding;
    size_t place; /* as found: the process that failed first comes first */
};

static int64_t rank_bytes(const struct finding *finding)
{
    return finding->is_cause || finding->kind == FINDING_ERROR ? 0 : finding->bytes;
}

#define RANK(placed) ((placed)->finding.is_cause ? -1 : (int)(placed)->finding.kind)
ORDER(by_rank, struct placed, COMPARE(RANK(x), RANK(y)) ?: COMPARE(rank_bytes(&y->finding), rank_bytes(&x->finding)) ?: RISING(place));

static void rank(struct findings *findings)
{
    SCOPED ARRAY(struct placed) order = {0};
    array_for_each (finding, findings)
        array_push(&order, {*finding, order.count});
    array_sort(&order, by_rank);
    SCOPED struct table firsts = {0};
    for (size_t i = 0; i < order.count; i++) {
        struct finding *finding = &findings->items[i];
        *finding = order.items[i].finding;
        struct finding *first = &findings->items[table_index(
            &firsts, hash_add((uintptr_t)finding->title, (uintptr_t)finding->lines->summary), i)];
        finding->is_repeat = first->process != finding->process;
        first->repeats += finding->is_repeat;
    }
}

struct findings run_findings(struct run *run)
{
    return run_findings_of(run, ~0U);
}

struct findings run_findings_of(struct run *run, unsigned kinds)
{
    struct findings findings = {0};
    SCOPED struct standing standing = run_standing(run);
    array_for_each (process, &standing.major)
        examine(&findings, *process, kinds);
    run_for_each_process (process, run)
        if (!standing_is_major(&standing, process) &&
            process_peak(process, KIND_HOST) >= LEAST_HELPER_BYTES)
            examine(&findings, process, kinds);
    if (!run->filters->spaces.count)
        examine_hosts(&findings, run);
    rank(&findings);
    return findings;
}

const char *finding_heading(const struct finding *finding)
{
    struct run *run = finding->process->run;
    SCOPED struct standing standing = run_standing(run);
    struct phrase heading = phrase_of("%s", finding->title);
    if (standing.major.count > 1 || *standing.major.items != finding->process)
        phrase_add(&heading, " (%s%s)", process_phrase(finding->process).text,
                   finding->repeats
                       ? phrase_of(", and %s",
                                   counted_words((int64_t)finding->repeats, "more process").text)
                             .text
                       : "");
    return intern(&run->strings, heading.text);
}

/* All of it as one paragraph. Interned. */
static const char *finding_text(const struct finding *finding)
{
    SCOPED char *text = NULL;
    size_t length;
    FILE *out = memory_stream_open(&text, &length);
    fprintf(out, "%s. %s", finding->title, finding->evidence);
    for (size_t i = 0; i < finding->line_count; i++)
        fprintf(out, " %s %s%s", finding->lines[i].lead, finding->lines[i].summary,
                i + 1 < finding->line_count ? ";" : ".");
    fprintf(out, " %s", finding->next_step);
    memory_stream_close(out);
    return intern(&finding->process->run->strings, text);
}

struct row finding_row(const struct finding *finding)
{
    return (struct row){{
        TEXT("kind", finding_kind_name(finding->kind)),
        NUMBER("pid", finding->process->pid),
        TEXT("space", finding->space),
        NUMBER("bytes", finding->bytes),
        TEXT("text", finding_text(finding)),
        STACK("stack", finding->stack),
    }};
}
