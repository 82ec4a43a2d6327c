#include "collector/frames/frames.h"

#include "collector/base/lock.h"
#include "collector/base/pages.h"
#include "common/system.h"

#include <string.h>

enum { FIRST_CHUNK_SHIFT = 6, CHUNKS = 25, FIRST_SLOTS = 64, ARENA_BYTES = 256 << 10 };

/* Open addressing, at most half full. A slot is the entry's hash above its id, or 0. */
struct index {
    size_t mask;
    _Atomic uint64_t slots[];
};

/* Only additions take the lock. Each writes the entry, counts it and then publishes its slot, so a
 * fork at any moment leaves the child at worst an entry that nothing names. */
struct table {
    size_t entry_bytes;
    _Atomic uint32_t count;
    _Atomic size_t indexed;
    struct index *_Atomic index;
    char *chunks[CHUNKS]; /* each twice the size of the one before */
};

/* Entries have no padding, and name texts by id, so that their bytes can be compared. */
struct location {
    uint64_t address;
    uint32_t kind, module, function, file;
    int64_t line;
};

struct module {
    uint32_t path, build_id, is_program;
};

static struct lock lock;
_Atomic size_t frames_stored_bytes;
static struct table frames = {.entry_bytes = sizeof(struct frame)};
static struct table locations = {.entry_bytes = sizeof(struct location)};
static struct table modules = {.entry_bytes = sizeof(struct module)};
static struct table texts = {.entry_bytes = sizeof(struct capture_text)};

/* Zeroed memory that is never freed. Under the lock. */
static void *allocate(size_t bytes)
{
    static struct arena {
        size_t used;
        char bytes[ARENA_BYTES - sizeof(size_t)];
    } *_Atomic arena;

    if (bytes > ARENA_BYTES / 8)
        return pages_map(bytes, PAGES_STACKS);
    bytes = (bytes + 7) & -(size_t)8;
    if (!arena || bytes > sizeof arena->bytes - arena->used)
        arena = pages_map(sizeof *arena, PAGES_STACKS);
    if (!arena)
        return NULL;
    arena->used += bytes;
    atomic_signal_fence(memory_order_seq_cst);
    return arena->bytes + arena->used - bytes;
}

static uint32_t position_of(uint32_t id)
{
    return id - 1 + (1 << FIRST_CHUNK_SHIFT);
}

static int chunk_of(uint32_t id)
{
    return 31 - __builtin_clz(position_of(id)) - FIRST_CHUNK_SHIFT;
}

static size_t chunk_entries(int chunk)
{
    return (size_t)1 << (chunk + FIRST_CHUNK_SHIFT);
}

static void *entry_of(const struct table *table, uint32_t id)
{
    int chunk = chunk_of(id);
    return table->chunks[chunk] + (position_of(id) - chunk_entries(chunk)) * table->entry_bytes;
}

/* What makes an entry itself. */
static struct capture_text content_of(const struct table *table, const void *entry)
{
    if (table == &texts)
        return *(const struct capture_text *)entry;
    return (struct capture_text){entry, table->entry_bytes};
}

static inline uint32_t hash_of(struct capture_text content)
{
    uint64_t hash = content.length;
    for (size_t at = 0; at < content.length; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, content.bytes + at,
               content.length - at < sizeof word ? content.length - at : sizeof word);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return hash * 0xd6e8feb86659fd93 >> 32;
}

static inline __attribute__((always_inline)) uint32_t find(const struct table *table,
                                                           const void *entry)
{
    struct capture_text content = content_of(table, entry);
    uint32_t hash = hash_of(content);
    struct index *index = atomic_load_explicit(&table->index, memory_order_acquire);
    if (!index)
        return 0;
    size_t mask = index->mask;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        uint64_t slot = atomic_load_explicit(&index->slots[at], memory_order_acquire);
        if (!slot)
            return 0;
        if (slot >> 32 != hash)
            continue;
        struct capture_text held = content_of(table, entry_of(table, (uint32_t)slot));
        if (held.length == content.length && memcmp(held.bytes, content.bytes, content.length) == 0)
            return (uint32_t)slot;
    }
}

static void publish(struct index *index, uint64_t slot)
{
    size_t at = slot >> 32 & index->mask;
    while (atomic_load_explicit(&index->slots[at], memory_order_relaxed))
        at = (at + 1) & index->mask;
    atomic_store_explicit(&index->slots[at], slot, memory_order_release);
}

static bool make_room(struct table *table, uint32_t id)
{
    int chunk = chunk_of(id);
    if (chunk == CHUNKS)
        return false;
    if (!table->chunks[chunk] &&
        !(table->chunks[chunk] = allocate(chunk_entries(chunk) * table->entry_bytes)))
        return false;

    struct index *old = table->index;
    size_t old_slots = old ? old->mask + 1 : 0;
    if (table->indexed < old_slots / 2)
        return true;
    size_t slots = old ? 2 * old_slots : FIRST_SLOTS;
    struct index *index = allocate(sizeof *index + slots * sizeof *index->slots);
    if (!index)
        return false;
    pages_populate(index, slots * sizeof *index->slots);
    index->mask = slots - 1;
    for (size_t at = 0; at < old_slots; at++)
        if (old->slots[at])
            publish(index, old->slots[at]);
    table->index = index;
    /* A reader that is still in the old index finds zeros, and looks again under the lock. */
    if (old)
        pages_discard((void *)old->slots, old_slots * sizeof *old->slots);
    return true;
}

static inline uint32_t append(struct table *table, const void *original)
{
    struct capture_text content = content_of(table, original);
    uint32_t id = table->count + 1;
    if (!make_room(table, id))
        return 0;
    void *entry = entry_of(table, id);
    void *copy = table == &texts ? allocate(content.length) : entry;
    if (!copy)
        return 0;
    memcpy(copy, content.bytes, content.length);
    if (table == &texts)
        *(struct capture_text *)entry = (struct capture_text){copy, content.length};
    size_t bytes = frames_bytes() + table->entry_bytes + (table == &texts ? content.length : 0);
    atomic_store_explicit(&frames_stored_bytes, bytes, memory_order_relaxed);
    atomic_store_explicit(&table->count, id, memory_order_release);
    return id;
}

static uint32_t add(struct table *table, const void *original)
{
    uint32_t id = append(table, original);
    if (id) {
        table->indexed++;
        publish(table->index, (uint64_t)hash_of(content_of(table, original)) << 32 | id);
    }
    return id;
}

static uint32_t intern(struct table *table, const void *entry)
{
    uint32_t id = find(table, entry);
    if (id)
        return id;
    uint64_t signals = lock_take_masked(&lock);
    id = find(table, entry) ?: add(table, entry);
    lock_release_masked(&lock, signals);
    return id;
}

/* The empty text is 0. False when there is no memory. */
static bool intern_text(struct capture_text text, uint32_t *id)
{
    *id = text.length ? intern(&texts, &text) : 0;
    return *id || !text.length;
}

static struct capture_text text_of(uint32_t id)
{
    return id ? content_of(&texts, entry_of(&texts, id)) : (struct capture_text){"", 0};
}

/* A new stack's frames are added in a row, so most frames directly follow their caller. Those are
 * found by looking there, and stay out of the index, whose every use is a cache miss. */
static uint32_t find_frame(struct frame frame)
{
    uint32_t next = frame.caller + 1;
    if (next <= atomic_load_explicit(&frames.count, memory_order_acquire) &&
        memcmp(entry_of(&frames, next), &frame, sizeof frame) == 0)
        return next;
    return find(&frames, &frame);
}

/* Under the lock. The newest frame has no callees yet. */
static uint32_t intern_frame(struct frame frame)
{
    if (frame.caller == frames.count)
        return append(&frames, &frame);
    return find_frame(frame) ?: add(&frames, &frame);
}

size_t frames_intern(uint32_t caller, const uint32_t *chain, size_t count, uint32_t *ids)
{
    size_t done = 0;
    while (done < count && (ids[done] = find_frame((struct frame){caller, chain[done]})))
        caller = ids[done++];
    if (done == count)
        return done;
    uint64_t signals = lock_take_masked(&lock);
    while (done < count && chain[done] &&
           (ids[done] = intern_frame((struct frame){caller, chain[done]})))
        caller = ids[done++];
    lock_release_masked(&lock, signals);
    return done;
}

struct frame frames_get(uint32_t frame)
{
    return *(const struct frame *)entry_of(&frames, frame);
}

uint32_t frames_count(void)
{
    return atomic_load_explicit(&frames.count, memory_order_relaxed);
}

size_t frames_branch_count(void)
{
    return frames.indexed + locations.count;
}

uint32_t frames_intern_location(const struct capture_location *location)
{
    struct location entry = {.address = location->address,
                             .kind = location->kind,
                             .module = location->module,
                             .line = location->line};
    if (!intern_text(location->function, &entry.function) ||
        !intern_text(location->file, &entry.file))
        return 0;
    return intern(&locations, &entry);
}

struct capture_location frames_location(uint32_t location)
{
    const struct location *entry = entry_of(&locations, location);
    return (struct capture_location){.kind = entry->kind,
                                     .module = entry->module,
                                     .address = entry->address,
                                     .function = text_of(entry->function),
                                     .file = text_of(entry->file),
                                     .line = entry->line};
}

uint32_t frames_intern_module(const struct capture_module *module)
{
    struct module entry = {.is_program = module->is_program};
    if (!intern_text(module->path, &entry.path) || !intern_text(module->build_id, &entry.build_id))
        return 0;
    return intern(&modules, &entry);
}

struct capture_module frames_module(uint32_t module)
{
    const struct module *entry = entry_of(&modules, module);
    return (struct capture_module){.path = text_of(entry->path),
                                   .build_id = text_of(entry->build_id),
                                   .is_program = entry->is_program};
}
