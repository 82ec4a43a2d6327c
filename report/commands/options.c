#include "report/commands/options.h"

#include "common/units.h"
#include "report/base/message.h"

#include <getopt.h>
#include <string.h>
#include <sys/stat.h>

#define A_TIME "a time from the run's start, such as 90s, 5m or 1h30m"

static const char *parse_space(const char *text, void *context)
{
    struct filters *filters = context;
    return space_pattern_parse(text, array_push(&filters->spaces, {0}))
               ? NULL
               : "host, mmap, shared, device, device:N, managed, pinned, pool or pool:NAME";
}

static const char *parse_number(const char *text, int64_t *number)
{
    return parse_count(text, (uint64_t *)number) ? NULL : "a whole number";
}

static const char *parse_pid(const char *text, void *context)
{
    return parse_number(text, array_push(&((struct filters *)context)->load.pids, 0));
}

static const char *parse_rank(const char *text, void *context)
{
    return parse_number(text, array_push(&((struct filters *)context)->load.ranks, 0));
}

static const char *parse_scope(const char *text, void *context)
{
    ((struct filters *)context)->scope = text;
    return NULL;
}

static const char *parse_positive(const char *text, size_t *number)
{
    uint64_t count = 0;
    bool is_count = parse_count(text, &count);
    *number = count;
    return is_count && count ? NULL : "a whole number from 1";
}

static const char *parse_top(const char *text, void *context)
{
    return parse_positive(text, &((struct filters *)context)->top);
}

static const char *parse_frames(const char *text, void *context)
{
    return parse_positive(text, &((struct filters *)context)->frames);
}

static const char *parse_sort(const char *text, void *context)
{
    static const char *const names[] = {
        [BY_HELD] = "held", [BY_TOTAL] = "total", [BY_COUNT] = "count"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        ((struct filters *)context)->order = i;
        if (strcasecmp(text, names[i]) == 0)
            return NULL;
    }
    return "held, total or count";
}

static const char *add_pattern(struct patterns *patterns, const char *text)
{
    array_push(patterns, text);
    return *text ? NULL : "a pattern that is not empty";
}

static const char *parse_ignore(const char *text, void *context)
{
    return add_pattern(&((struct filters *)context)->ignored, text);
}

static const char *parse_mine(const char *text, void *context)
{
    return add_pattern(&((struct filters *)context)->mine, text);
}

static const char *parse_wrapper(const char *text, void *context)
{
    return add_pattern(&((struct filters *)context)->wrappers, text);
}

static const char *parse_ignore_file(const char *text, void *context)
{
    struct filters *filters = context;
    const char *problem = patterns_read(&filters->ignored, &filters->strings, text);
    if (problem) {
        complain("cannot read --ignore-file %s: %s", text, problem);
        exit(STATUS_ERROR);
    }
    return NULL;
}

static const char *parse_at(const char *text, void *context)
{
    struct filters *filters = context;
    filters->has_at = true;
    return moment_parse(text, &filters->at) ? NULL : "peak, end, oom or " A_TIME;
}

static const char *parse_since(const char *text, void *context)
{
    struct filters *filters = context;
    filters->has_since = true;
    return parse_time(text, (uint64_t *)&filters->since_ns) ? NULL : A_TIME;
}

static const char *parse_last(const char *text, void *context)
{
    struct filters *filters = context;
    bool is_time = parse_time(text, (uint64_t *)&filters->last_ns);
    return is_time && filters->last_ns ? NULL : "a length of time, such as 90s, 5m or 1h30m";
}

static const char *parse_sysroot(const char *text, void *context)
{
    ((struct filters *)context)->load.sysroot = text;
    struct stat status;
    return stat(text, &status) == 0 && S_ISDIR(status.st_mode) ? NULL : "a directory";
}

static const char *parse_run(const char *text, void *context)
{
    ((struct filters *)context)->load.run_id = text;
    return NULL;
}

static const struct command_option shared_options[] = {
    {"space", 0, "SPACE", "only this space: host, device, device:0, pool:torch...", parse_space},
    {"pid", 0, "PID", "only this process", parse_pid},
    {"rank", 0, "RANK", "only this rank", parse_rank},
    {"scope", 0, "LABEL", "only the scope with this label or path", parse_scope},
    {"top", 0, "N", "list the N largest sites", parse_top},
    {"ignore", 0, "PATTERN", "leave out sites whose stack matches", parse_ignore},
    {"ignore-file", 0, "FILE", "the same for each line of FILE", parse_ignore_file},
    {"mine", 0, "PATTERN", "count code that matches as yours", parse_mine},
    {"wrapper", 0, "PATTERN", "fold code that matches away, like malloc", parse_wrapper},
    {"frames", 0, "N", "make each row of N of your frames", parse_frames},
    {"sort", 0, "ORDER", "rank sites by held (the default), total or count", parse_sort},
    {"at", 0, "MOMENT", "peak (the default), end, oom, or a time such as 90s", parse_at},
    {"since", 0, "TIME", "what each site gained since then", parse_since},
    {"last", 0, "TIME", "what each site gained over that latest stretch", parse_last},
    {"sysroot", 0, "DIR", "where a copy of the program's files is", parse_sysroot},
    {"run", 0, "ID", "which run, in a directory that holds several", parse_run},
};

static void print_options(const char *heading, const struct command_option *options, size_t count)
{
    if (count)
        printf("\n%s\n", heading);
    for (const struct command_option *option = options; option < options + count; option++) {
        char letter[] = {'-', option->letter, ',', ' ', '\0'};
        SCOPED char *form =
            string_printf("%s--%s %s", option->letter ? letter : "", option->name, option->value);
        printf("  %-24s %s\n", form, option->job);
    }
}

__attribute__((noreturn)) static void print_help(const struct usage *usage, size_t own)
{
    printf("Usage: gpumemtrace %s\n\n%s\n", usage->synopsis, usage->job);
    print_options("Options:", usage->options, own);
    if (usage->print_more_help)
        usage->print_more_help();
    print_options("Filters (--space, --pid, --rank and the patterns can be repeated):",
                  shared_options, COUNT_OF(shared_options));
    exit(STATUS_FINE);
}

__attribute__((noreturn)) static void refuse(const struct usage *usage, const char *command)
{
    fprintf(stderr, "Usage: gpumemtrace %s\nSee gpumemtrace %s --help.\n", usage->synopsis,
            command);
    exit(STATUS_ERROR);
}

/* NULL, or else why they cannot go together. */
static const char *settle_filters(struct filters *filters)
{
    if (filters->last_ns && filters->has_since)
        return "--last and --since both say where growth begins; give one of them";
    filters->has_since |= filters->last_ns > 0;
    if (filters->order != BY_HELD && (filters->has_since || filters->has_at || filters->scope))
        return "--sort total and --sort count cover the whole run; they cannot go with --at, "
               "--since, --last or --scope";
    return NULL;
}

char **options_read(int argc, char **argv, const struct usage *usage, void *context,
                    struct filters *filters)
{
    enum { MAX_OPTIONS = MAX_OWN_OPTIONS + COUNT_OF(shared_options), FIRST_LONG_CODE = 256 };
    size_t own = 0;
    while (own < MAX_OWN_OPTIONS && usage->options[own].name)
        own++;
    size_t count = own + COUNT_OF(shared_options);
    const struct command_option *options[MAX_OPTIONS];
    struct option long_options[MAX_OPTIONS + 2] = {0};
    char letters[2 * MAX_OPTIONS + sizeof ":h"] = ":h", *letters_end = letters + strlen(letters);
    for (size_t i = 0; i < count; i++) {
        const struct command_option *option = options[i] =
            i < own ? &usage->options[i] : &shared_options[i - own];
        int code = option->letter ? option->letter : FIRST_LONG_CODE + (int)i;
        long_options[i] = (struct option){option->name, required_argument, NULL, code};
        if (option->letter)
            letters_end = stpcpy(letters_end, (char[]){option->letter, ':', '\0'});
    }
    long_options[count] = (struct option){"help", no_argument, NULL, 'h'};

    for (int code; (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1;) {
        if (code == 'h')
            print_help(usage, own);
        size_t i = 0;
        while (i < count && long_options[i].val != code)
            i++;
        if (i == count) {
            char letter[] = {'-', (char)optopt, '\0'};
            complain(code == ':' ? "%s needs a value" : "unknown option %s",
                     code == '?' && optopt ? letter : argv[optind - 1]);
            refuse(usage, argv[0]);
        }
        const char *allowed = options[i]->parse(optarg, i < own ? context : filters);
        if (allowed) {
            complain("--%s cannot be \"%s\": it takes %s", options[i]->name, optarg, allowed);
            exit(STATUS_ERROR);
        }
    }
    const char *conflict = settle_filters(filters);
    if (conflict) {
        complain("%s", conflict);
        exit(STATUS_ERROR);
    }
    if (argc - optind != usage->runs) {
        complain("%s takes %s, not %d", argv[0],
                 usage->runs == 1 ? "one run directory" : "two run directories", argc - optind);
        refuse(usage, argv[0]);
    }
    return argv + optind;
}
