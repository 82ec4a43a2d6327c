/* The records of common/capture/tensor_records.h. */
#include "report/model/reader.h"

#include <inttypes.h>

enum { MAX_SEARCHES = 256, MAX_SHAPE_BYTES = 256 };

/* By c10::ScalarType, whose numbers PyTorch's own files store. */
static const char *const dtype_names[] = {"uint8",
                                          "int8",
                                          "int16",
                                          "int32",
                                          "int64",
                                          "float16",
                                          "float32",
                                          "float64",
                                          "complex32",
                                          "complex64",
                                          "complex128",
                                          "bool",
                                          "qint8",
                                          "quint8",
                                          "qint32",
                                          "bfloat16",
                                          "quint4x2",
                                          "quint2x4",
                                          "bits1x8",
                                          "bits2x4",
                                          "bits4x2",
                                          "bits8",
                                          "bits16",
                                          "float8_e5m2",
                                          "float8_e4m3fn",
                                          "float8_e5m2fnuz",
                                          "float8_e4m3fnuz",
                                          "uint16",
                                          "uint32",
                                          "uint64",
                                          [44] = "float8_e8m0fnu",
                                          "float4_e2m1fn_x2"};

static const char *dtype_name(int64_t dtype)
{
    return dtype >= 0 && dtype < (int64_t)COUNT_OF(dtype_names) ? dtype_names[dtype] : NULL;
}

/* Only sizes between brackets pass, so a format can write it as it is. */
static const char *read_shape(struct reader *reader, struct capture_text text)
{
    const char *shape = reader_optional_text(reader, text), *next = shape;
    if (!shape)
        return NULL;
    for (const char *lead = "["; strncmp(next, lead, strlen(lead)) == 0; lead = ", ") {
        next += strlen(lead);
        size_t digits = *next == '0' ? 1 : strspn(next, "0123456789");
        next += digits;
        if (strcmp(next, "]") == 0 && (digits || *lead == '[') && text.length < MAX_SHAPE_BYTES)
            return shape;
        if (!digits)
            break;
    }
    reader_fault(reader, "is corrupt: a tensor's shape is malformed");
    return NULL;
}

static uint8_t read_category(int64_t tag)
{
    return tag > 0 && tag < TAG_COUNT && site_tag_category(tag) ? tag : TAG_NONE;
}

/* Adds to a sum that must stay a figure. */
static int64_t read_part(struct reader *reader, int64_t part, int64_t *sum)
{
    part = reader_range(reader, part, 0, MAX_FIGURE - *sum, "size");
    *sum += part;
    return part;
}

static int64_t read_blocks(struct reader *reader, int64_t blocks)
{
    return reader_range(reader, blocks, 0, MAX_FIGURE / MAX_ITEMS, "block count");
}

void read_layer(struct reader *reader, const struct capture_layer *record)
{
    size_t id = reader_range(reader, record->id, 1, (int64_t)reader->layers.count + 1, "layer");
    if (id > reader->layers.count && reader_has_room(reader, id, MAX_ITEMS, "layers"))
        array_push(&reader->layers, reader_text(reader, record->name));
}

void read_tensor_table(struct reader *reader, const struct capture_tensor_table *record)
{
    int64_t space = reader_range(reader, record->space, 0, MAX_SPACES - 1, "space");
    int64_t mark = reader_range(reader, record->mark, BREAKDOWN_AT_END, UINT8_MAX - 1, "mark");
    struct tensor_table *table = reader->tensor_table =
        KEYED(&reader->process->tensor_tables, RECORD_TENSOR_TABLE, space << 8 | (mark + 1),
              MAX_SPACES, "tables of tensors");
    if (!table)
        return;
    free(table->rows.items);
    *table = (struct tensor_table){space, mark, reader_time(reader, record->time_ns),
                                   .has_had_census = record->censuses > 0};
}

void read_tensor(struct reader *reader, const struct capture_tensor *record)
{
    struct tensor_table *table = reader->tensor_table;
    if (!table)
        return reader_fault(reader, "is corrupt: a tensor follows no table");
    size_t layer = reader_range(reader, record->layer, 0, (int64_t)reader->layers.count, "layer");
    if (reader_has_room(reader, table->rows.count, MAX_ITEMS, "tensors"))
        array_push(&table->rows,
                   {layer ? reader->layers.items[layer - 1] : NULL,
                    read_shape(reader, record->shape),
                    dtype_name(record->dtype),
                    reader_range(reader, record->site, 0, MAX_SITES - 1, "site"),
                    read_category(record->category),
                    reader_range(reader, record->evidence, 0, EVIDENCE_LASTING, "evidence"),
                    {read_part(reader, record->bytes, &table->bytes),
                     read_blocks(reader, record->blocks)}});
}

void read_tensor_site(struct reader *reader, const struct capture_tensor_site *record)
{
    int64_t key = reader_range(reader, record->space, 0, MAX_SPACES - 1, "space") * MAX_SITES +
                  reader_range(reader, record->site, 0, MAX_SITES - 1, "site");
    struct capture_tensor_site *site =
        KEYED(&reader->tensor_sites, RECORD_TENSOR_SITE, key, MAX_ITEMS, "sites of tensors");
    if (site)
        *site = *record;
}

void read_oom_tensor(struct reader *reader, const struct capture_oom_tensor *record)
{
    if (!reader->oom)
        return reader_fault(reader, "is corrupt: a refused tensor follows no out-of-memory");
    reader->oom->shape = read_shape(reader, record->shape);
    reader->oom->dtype = dtype_name(record->dtype);
}

void holder_search_deinit(struct holder_search *search)
{
    array_for_each (holder, &search->holders)
        free(holder->sites.items);
    free(search->holders.items);
}

void read_search(struct reader *reader, const struct capture_search *record)
{
    struct holder_search *search = reader->search =
        KEYED(&reader->process->searches, RECORD_SEARCH, record->slot, MAX_SEARCHES, "searches");
    if (!search)
        return;
    holder_search_deinit(search);
    *search = (struct holder_search){
        .time_ns = reader_time(reader, reader_figure(reader, record->time_ns, "time")),
        .reason = reader_range(reader, record->reason, 0, SEARCH_REASONS - 1, "reason"),
        .gaps = record->gaps & (GAP_GAVE_UP | GAP_NO_GRAPHS | GAP_DEEP_GRAPH)};
}

void read_holder(struct reader *reader, const struct capture_holder *record)
{
    struct holder_search *search = reader->search;
    if (!search)
        reader_fault(reader, "is corrupt: a holder follows no search");
    else if (reader_has_room(reader, search->holders.count, MAX_ITEMS, "holders"))
        array_push(&search->holders,
                   {.kind = reader_range(reader, record->kind, 0, HOLDER_KINDS - 1, "holder"),
                    .path = reader_text(reader, record->path),
                    .type = reader_optional_text(reader, record->type),
                    .place = reader_optional_text(reader, record->place),
                    .stem_bytes = (size_t)record->stem_bytes});
}

void read_holder_site(struct reader *reader, const struct capture_holder_site *record)
{
    struct holder_search *search = reader->search;
    if (!search || !search->holders.count)
        return reader_fault(reader, "is corrupt: a holder's site follows no holder");
    struct holder *holder = &array_last(&search->holders);
    if (!reader_has_room(reader, holder->sites.count, MAX_ITEMS, "sites of a holder"))
        return;
    holder->held.bytes += read_part(reader, record->bytes, &search->bytes);
    holder->held.blocks += read_blocks(reader, record->blocks);
    array_push(&holder->sites, *record);
}

static struct site *site_numbered(struct reader *reader, int64_t space_id, int64_t id)
{
    const struct space *space = process_space(reader->process, space_id);
    if (space && space->pool && id >= 0 && (size_t)id < space->sites.count)
        return &space->sites.items[id];
    reader_fault(reader, "is corrupt: a tensor names the site %" PRId64 ", which no pool has", id);
    return NULL;
}

ORDER(by_bytes, struct holder, FALLING(held.bytes) ?: strcmp(x->path, y->path));

void finish_tensor_records(struct reader *reader)
{
    struct process *process = reader->process;
    array_for_each (table, &process->tensor_tables) {
        array_for_each (row, &table->rows)
            site_numbered(reader, table->space, (int64_t)row->site);
        if (!process_space(process, table->space) || table->mark >= MARK_COUNT)
            continue;
        struct space *space = &process->spaces.items[table->space];
        space->tensors[table->mark < 0 ? MARK_COUNT : table->mark] = table;
        space->has_had_census |= table->has_had_census;
    }
    array_for_each (record, &reader->tensor_sites) {
        struct site *site = site_numbered(reader, record->space, record->site);
        if (!site)
            continue;
        site->found_as = read_category(record->category);
        process->spaces.items[record->space].found_categories |= 1U << site->found_as;
    }
    array_for_each (search, &process->searches) {
        array_sort(&search->holders, by_bytes);
        array_for_each (holder, &search->holders)
            array_for_each (site, &holder->sites)
                site_numbered(reader, site->space, site->site);
    }
}
