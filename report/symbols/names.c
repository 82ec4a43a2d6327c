#include "report/symbols/names.h"

#include "report/base/output.h"
#include "report/symbols/symbols.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAMES_FILE "names.tsv"
#define HEADING "gpumemtrace names 1\n"
enum { FIELD_MODULE, FIELD_ADDRESS, FIELD_FUNCTION, FIELD_FILE, FIELD_LINE, FIELD_COUNT };
enum { MAX_LINE_BYTES = 1 << 20, MAX_INLINED = 256 };

struct entry {
    const char *module;
    uint64_t address;
    struct symbol_list symbols;
};

struct names {
    struct table table;
    ARRAY(struct entry *) entries;
};

static bool entry_matches(const void *item, const void *key)
{
    const struct entry *a = item, *b = key;
    return a->module == b->module && a->address == b->address;
}

static void **place_of(struct names *names, const char *module, uint64_t address)
{
    struct entry key = {.module = module, .address = address};
    return table_place(&names->table, hash_add((uintptr_t)module, address), entry_matches, &key);
}

static struct entry *add_entry(struct run *run, const char *module, uint64_t address)
{
    void **place = place_of(run->names, module, address);
    if (!*place) {
        struct entry entry = {.module = module, .address = address};
        *place = arena_copy(&run->arena, &entry, sizeof entry);
        array_push(&run->names->entries, *place);
    }
    return *place;
}

static const char *module_key(const struct module *module)
{
    return *module->build_id ? module->build_id : module->path;
}

static const char *unescape(struct run *run, char *field)
{
    char *out = field;
    for (const char *in = field; *in; in++) {
        bool is_escape = *in == '\\' && in[1];
        in += is_escape;
        *out++ = (char)(is_escape && *in == 't' ? '\t' : is_escape && *in == 'n' ? '\n' : *in);
    }
    return out == field ? NULL : intern_bytes(&run->strings, field, out - field);
}

static void read_line(struct run *run, char *line)
{
    char *fields[FIELD_COUNT];
    for (int i = 0; i < FIELD_COUNT; i++)
        if (!(fields[i] = strsep(&line, "\t")))
            return;
    const char *module = unescape(run, fields[FIELD_MODULE]);
    if (!module)
        return;
    struct entry *entry = add_entry(run, module, strtoull(fields[FIELD_ADDRESS], NULL, 16));
    if (entry->symbols.count < MAX_INLINED)
        array_push(&entry->symbols, {.function = unescape(run, fields[FIELD_FUNCTION]),
                                     .file = unescape(run, fields[FIELD_FILE]),
                                     .line = (int)strtol(fields[FIELD_LINE], NULL, 10)});
}

static void load(struct run *run)
{
    if (run->names)
        return;
    run->names = arena_allocate(&run->arena, sizeof *run->names);
    SCOPED char *path = string_printf("%s/" NAMES_FILE, run->directory);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return;
    struct stat status;
    bool is_file = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    FILE *file = is_file ? fdopen(descriptor, "r") : NULL;
    if (!file) {
        close(descriptor);
        return;
    }
    SCOPED char *line = allocate(MAX_LINE_BYTES, 1);
    if (fgets(line, MAX_LINE_BYTES, file) && strcmp(line, HEADING) == 0)
        while (fgets(line, MAX_LINE_BYTES, file) && strchr(line, '\n'))
            read_line(run, line);
    fclose(file);
}

const struct symbol_list *names_find(const struct location *location)
{
    load(location->run);
    const struct entry *entry =
        *place_of(location->run->names, module_key(location->module), location->address);
    return entry ? &entry->symbols : NULL;
}

static void write_field(FILE *out, const char *field)
{
    while (field && *field) {
        size_t plain = strcspn(field, "\\\t\n");
        fwrite_unlocked(field, 1, plain, out);
        field += plain;
        if (!*field)
            break;
        fputs_unlocked(*field == '\t' ? "\\t" : *field == '\n' ? "\\n" : "\\\\", out);
        field++;
    }
    putc_unlocked('\t', out);
}

void symbols_save(struct run *run)
{
    bool has_news = false;
    array_for_each (place, &run->stacks.locations) {
        const struct location *location = *place;
        if (!location->is_named_by_file)
            continue;
        struct entry *entry = add_entry(run, module_key(location->module), location->address);
        entry->symbols.count = 0;
        array_for_each (symbol, &location->symbols)
            array_push(&entry->symbols, *symbol);
        has_news = true;
    }
    struct output output;
    if (!has_news || !output_open_private(&output, run->directory, NAMES_FILE))
        return;
    fputs(HEADING, output.stream);
    array_for_each (entry, &run->names->entries) {
        array_for_each (symbol, &(*entry)->symbols) {
            write_field(output.stream, (*entry)->module);
            fprintf(output.stream, "%" PRIx64 "\t", (*entry)->address);
            write_field(output.stream, symbol->function);
            write_field(output.stream, symbol->file);
            fprintf(output.stream, "%d\n", symbol->line);
        }
    }
    output_close(&output, true);
}

void names_deinit(struct run *run)
{
    if (!run->names)
        return;
    array_for_each (entry, &run->names->entries)
        free((*entry)->symbols.items);
    free((void *)run->names->entries.items);
    free(run->names->table.slots);
}
