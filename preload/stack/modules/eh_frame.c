#include "preload/stack/modules/eh_frame.h"

/* A pointer encoding (DW_EH_PE_*) is a format and what the value is relative to. */
enum {
    FORMAT_MASK = 0x0f,
    FORMAT_NATIVE = 0x00,
    FORMAT_ULEB128 = 0x01,
    FORMAT_U16 = 0x02,
    FORMAT_U32 = 0x03,
    FORMAT_U64 = 0x04,
    FORMAT_SLEB128 = 0x09,
    FORMAT_S16 = 0x0a,
    FORMAT_S32 = 0x0b,
    FORMAT_S64 = 0x0c,
    RELATIVE_TO_FIELD = 0x10,
    RELATIVE_TO_HEADER = 0x30,
    ENCODING_OMITTED = 0xff,
};

/* Offsets from the header, as every linker writes them. */
struct __attribute__((packed)) search_row {
    int32_t function, entry;
};

static uint64_t read_number(struct cursor *cursor, unsigned encoding)
{
    switch (encoding & FORMAT_MASK) {
    case FORMAT_NATIVE:
    case FORMAT_U64:
    case FORMAT_S64:
        return cursor_unsigned(cursor, 8);
    case FORMAT_ULEB128:
        return cursor_uleb128(cursor);
    case FORMAT_SLEB128:
        return cursor_sleb128(cursor);
    case FORMAT_U16:
        return cursor_unsigned(cursor, 2);
    case FORMAT_S16:
        return (int16_t)cursor_unsigned(cursor, 2);
    case FORMAT_U32:
        return cursor_unsigned(cursor, 4);
    case FORMAT_S32:
        return (int32_t)cursor_unsigned(cursor, 4);
    default:
        cursor->failed = true;
        return 0;
    }
}

static uintptr_t read_pointer(struct cursor *cursor, unsigned encoding)
{
    unsigned relation = encoding & ~FORMAT_MASK;
    uintptr_t base = relation == RELATIVE_TO_FIELD ? (uintptr_t)cursor->next : 0;
    if (relation && relation != RELATIVE_TO_FIELD)
        cursor->failed = true;
    return base + read_number(cursor, encoding);
}

/* The body of the length-prefixed record at an address. */
static struct cursor record_at(const struct module *module, uintptr_t address)
{
    struct cursor rest = module_cursor(module, address);
    return cursor_take(&rest, cursor_unsigned(&rest, 4));
}

/* How the entries that share a common information entry are written. */
struct entry_format {
    unsigned pointer_encoding;
    bool has_augmentation;
};

static bool read_augmentation(const uint8_t *letters, struct cursor data,
                              struct unwind_entry *entry, struct entry_format *format)
{
    for (; *letters; letters++) {
        if (*letters == 'R')
            format->pointer_encoding = cursor_unsigned(&data, 1);
        else if (*letters == 'P')
            read_number(&data, cursor_unsigned(&data, 1));
        else if (*letters == 'L')
            cursor_take(&data, 1);
        else if (*letters == 'S')
            entry->is_signal_frame = true;
        else
            return false;
    }
    return !data.failed;
}

static bool read_common_entry(struct cursor record, struct unwind_entry *entry,
                              struct entry_format *format)
{
    uint64_t id = cursor_unsigned(&record, 4), version = cursor_unsigned(&record, 1);
    const uint8_t *letters = record.next;
    while (cursor_unsigned(&record, 1))
        ;
    entry->code_factor = cursor_uleb128(&record);
    entry->data_factor = cursor_sleb128(&record);
    entry->return_column = version == 1 ? cursor_unsigned(&record, 1) : cursor_uleb128(&record);
    if (record.failed || id != 0 || (version != 1 && version != 3))
        return false;

    entry->is_signal_frame = false;
    *format = (struct entry_format){.has_augmentation = letters[0] == 'z'};
    if (letters[0] &&
        !(format->has_augmentation &&
          read_augmentation(letters + 1, cursor_take(&record, cursor_uleb128(&record)), entry,
                            format)))
        return false;
    entry->initial_instructions = record;
    return true;
}

static bool read_entry(const struct module *module, uintptr_t address, struct unwind_entry *entry)
{
    struct cursor record = record_at(module, address);
    uintptr_t field = (uintptr_t)record.next;
    uint64_t distance = cursor_unsigned(&record, 4);
    struct entry_format format;
    if (!distance || !read_common_entry(record_at(module, field - distance), entry, &format))
        return false;
    entry->start = read_pointer(&record, format.pointer_encoding);
    entry->end = entry->start + read_number(&record, format.pointer_encoding);
    if (format.has_augmentation)
        cursor_take(&record, cursor_uleb128(&record));
    entry->instructions = record;
    return !record.failed;
}

enum entry_search eh_frame_find(const struct module *module, uintptr_t address,
                                struct unwind_entry *entry)
{
    const ElfW(Phdr) *segment = module_segment(module, PT_GNU_EH_FRAME);
    if (!segment)
        return ENTRY_ABSENT;
    uintptr_t base = module->bias + segment->p_vaddr;
    struct cursor header = module_cursor(module, base);
    uint64_t version = cursor_unsigned(&header, 1), start_encoding = cursor_unsigned(&header, 1);
    uint64_t count_encoding = cursor_unsigned(&header, 1), encoding = cursor_unsigned(&header, 1);
    if (encoding == ENCODING_OMITTED)
        return ENTRY_ABSENT;
    read_number(&header, start_encoding);
    uint64_t count = read_number(&header, count_encoding);
    if (header.failed || version != 1 || encoding != (RELATIVE_TO_HEADER | FORMAT_S32) ||
        count > cursor_left(&header) / sizeof(struct search_row))
        return ENTRY_DAMAGED;

    const struct search_row *rows = (const void *)header.next;
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (base + rows[middle].function <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return ENTRY_ABSENT;
    const struct search_row *row = &rows[low - 1];
    if (!read_entry(module, base + row->entry, entry) || entry->start != base + row->function)
        return ENTRY_DAMAGED;
    return address < entry->end ? ENTRY_FOUND : ENTRY_ABSENT;
}
