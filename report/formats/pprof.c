/* A gzipped profile.proto, for `go tool pprof` and the services that take its files. */
#include "report/formats/formats.h"

#include "report/analysis/fold.h"
#include "report/base/gzip.h"
#include "report/base/message.h"
#include "report/view/phrases.h"
#include "report/view/sites.h"

#include <inttypes.h>
#include <string.h>

/* The field numbers of profile.proto. */
// clang-format off
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
       PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_DEFAULT_SAMPLE_TYPE = 14 };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_FILES,
       MAPPING_HAS_LINES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };
// clang-format on
enum { WIRE_VARINT = 0, WIRE_BYTES = 2, ONLY_MAPPING = 1 };

static void put_varint(struct bytes *message, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        array_push(message, (unsigned char)(value | 0x80));
    array_push(message, (unsigned char)value);
}

static void put_number(struct bytes *message, int field, uint64_t value)
{
    put_varint(message, field << 3 | WIRE_VARINT);
    put_varint(message, value);
}

static void put_bytes(struct bytes *message, int field, const void *bytes, size_t length)
{
    put_varint(message, field << 3 | WIRE_BYTES);
    put_varint(message, length);
    array_reserve(message, message->count + length);
    if (length)
        memcpy(message->items + message->count, bytes, length);
    message->count += length;
}

static void put_message(struct bytes *message, int field, const struct bytes *inner)
{
    put_bytes(message, field, inner->items, inner->count);
}

/* Strings, functions and locations are written when first used. Each table maps to their numbers,
 * which count from 1. */
struct profile {
    struct bytes message;
    struct run *run;
    const struct filters *filters;
    struct table strings, functions, locations;
    uintptr_t string_count, function_count, location_count;
};

static uint64_t string_number(struct profile *profile, const char *string)
{
    if (!string || !*string)
        return 0;
    void **number =
        table_place_of(&profile->strings, (uintptr_t)intern(&profile->run->strings, string));
    if (!*number) {
        const char *shown = printable(profile->run, string);
        put_bytes(&profile->message, PROFILE_STRING, shown, strlen(shown));
        *number = (void *)++profile->string_count;
    }
    return (uintptr_t)*number;
}

static uint64_t function_number(struct profile *profile, const char *name, const char *file)
{
    uint64_t name_number = string_number(profile, name), file_number = string_number(profile, file);
    void **number = table_place_of(&profile->functions, name_number << 32 | file_number);
    if (!*number) {
        *number = (void *)++profile->function_count;
        SCOPED struct bytes function = {0};
        put_number(&function, FUNCTION_ID, profile->function_count);
        put_number(&function, FUNCTION_NAME, name_number);
        put_number(&function, FUNCTION_FILE, file_number);
        put_message(&profile->message, PROFILE_FUNCTION, &function);
    }
    return (uintptr_t)*number;
}

/* A location is a symbol, or where that is NULL a `remark` that stands for a stack. */
static uint64_t location_number(struct profile *profile, struct symbol *symbol, const char *remark)
{
    void **number =
        table_place_of(&profile->locations, symbol ? (uintptr_t)symbol : (uintptr_t)remark);
    if (!*number) {
        *number = (void *)++profile->location_count;
        SCOPED struct bytes line = {0}, location = {0};
        put_number(&line, LINE_FUNCTION,
                   symbol ? function_number(profile, symbol_name(symbol), symbol->file)
                          : function_number(profile, remark, NULL));
        put_number(&line, LINE_NUMBER, symbol ? symbol->line : 0);
        put_number(&location, LOCATION_ID, profile->location_count);
        put_number(&location, LOCATION_MAPPING, ONLY_MAPPING);
        put_message(&location, LOCATION_LINE, &line);
        put_message(&profile->message, PROFILE_LOCATION, &location);
    }
    return (uintptr_t)*number;
}

/* The names are final; saying so keeps pprof from looking for the program's files. */
static void add_mapping(struct profile *profile)
{
    const struct process *first = profile->run->processes.items[0];
    SCOPED struct bytes mapping = {0};
    put_number(&mapping, MAPPING_ID, ONLY_MAPPING);
    put_number(&mapping, MAPPING_FILE,
               string_number(profile, first->command.count ? first->command.items[0] : NULL));
    for (int field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_LINES; field++)
        put_number(&mapping, field, true);
    put_message(&profile->message, PROFILE_MAPPING, &mapping);
}

static uint64_t add_sample_type(struct profile *profile, const char *name, const char *unit)
{
    SCOPED struct bytes type = {0};
    put_number(&type, TYPE_NAME, string_number(profile, name));
    put_number(&type, TYPE_UNIT, string_number(profile, unit));
    put_message(&profile->message, PROFILE_SAMPLE_TYPE, &type);
    return string_number(profile, name);
}

/* The sample type of what the filters ask for; NULL if every profile has it. */
static const char *asked_type(const struct filters *filters)
{
    if (filters->scope)
        return "scope_space";
    if (filters->has_since)
        return "growth_space";
    return filters->at.kind == MOMENT_OOM || filters->at.kind == MOMENT_TIME ? "at_space" : NULL;
}

/* The first four are those of Go's own heap profiles. */
static void add_sample_types(struct profile *profile)
{
    const struct filters *filters = profile->filters;
    add_sample_type(profile, "alloc_objects", "count");
    add_sample_type(profile, "alloc_space", "bytes");
    add_sample_type(profile, "inuse_objects", "count");
    uint64_t at_end = add_sample_type(profile, "inuse_space", "bytes");
    add_sample_type(profile, "peak_objects", "count");
    uint64_t shown = add_sample_type(profile, "peak_space", "bytes");
    if (asked_type(filters))
        shown = add_sample_type(profile, asked_type(filters), "bytes");
    else if (filters->at.kind == MOMENT_END)
        shown = at_end;
    put_number(&profile->message, PROFILE_DEFAULT_SAMPLE_TYPE, shown);
}

static void put_label(struct profile *profile, struct bytes *sample, const char *key,
                      const char *text)
{
    SCOPED struct bytes label = {0};
    put_number(&label, LABEL_KEY, string_number(profile, key));
    put_number(&label, LABEL_TEXT, string_number(profile, text));
    put_message(sample, SAMPLE_LABEL, &label);
}

/* Numbers are text too, as pprof would take them for sizes and drop a rank of 0. */
static struct bytes space_labels(struct profile *profile, const struct space *space)
{
    struct bytes labels = {0};
    put_label(profile, &labels, "space", space->name);
    put_label(profile, &labels, "pid", phrase_of("%" PRId64, space->process->pid).text);
    if (space->process->rank != UNKNOWN)
        put_label(profile, &labels, "rank", phrase_of("%" PRId64, space->process->rank).text);
    return labels;
}

/* `sample` holds the space's labels, and is left as it was. */
static void add_sample(struct profile *profile, struct bytes *sample, const struct site *site,
                       int64_t read_bytes, const char *remark)
{
    SCOPED struct folded_stack stack = {0};
    SCOPED struct bytes locations = {0}, values = {0};
    stack_fold(site->stack, &stack);
    array_for_each (symbol, &stack)
        put_varint(&locations, location_number(profile, *symbol, NULL));
    if (!stack.count)
        put_varint(&locations, location_number(profile, NULL, remark));
    const struct holding figures[] = {
        {site->total_bytes, site->allocations}, site->live, site->at_peak};
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        put_varint(&values, figures[i].blocks);
        put_varint(&values, figures[i].bytes);
    }
    if (asked_type(profile->filters))
        put_varint(&values, read_bytes);
    size_t labels_length = sample->count;
    put_message(sample, SAMPLE_LOCATIONS, &locations);
    put_message(sample, SAMPLE_VALUES, &values);
    put_message(&profile->message, PROFILE_SAMPLE, sample);
    sample->count = labels_length;
}

static void add_space(struct profile *profile, const struct space *space)
{
    int64_t unlisted_bytes;
    SCOPED struct listed_sites sites = list_weighed_sites(space, profile->filters, &unlisted_bytes);
    SCOPED struct bytes sample = space_labels(profile, space);
    array_for_each (listed, &sites) {
        progress_show("naming sites", listed - sites.items, sites.count);
        add_sample(profile, &sample, &space->sites.items[listed->id], listed->weight, NO_STACK);
    }
    if (unlisted_bytes)
        add_sample(profile, &sample, &(struct site){0}, unlisted_bytes, SMALLER_SITES);
}

void write_pprof(FILE *out, struct run *run, const struct filters *filters)
{
    filters_select_one_kind(filters, run);
    struct profile profile = {.run = run, .filters = filters};
    put_bytes(&profile.message, PROFILE_STRING, "", 0);
    put_number(&profile.message, PROFILE_TIME, run->start_realtime_ns);
    put_number(&profile.message, PROFILE_DURATION, run->last_ns);
    add_sample_types(&profile);
    add_mapping(&profile);
    run_for_each_process (process, run)
        array_for_each (space, &process->spaces)
            if (space->is_selected)
                add_space(&profile, space);
    SCOPED struct bytes packed = gzip(profile.message.items, profile.message.count);
    fwrite(packed.items, 1, packed.count, out);
    free(profile.message.items);
    free(profile.strings.slots);
    free(profile.functions.slots);
    free(profile.locations.slots);
}
