/* Builds one process of the model from its capture's records, trusting none of them. Private to
 * model/. One thread.
 *
 * The checking functions below return a harmless value and note the first fault; the capture is
 * then refused whole. */
#pragma once

#include "common/capture/limits.h"
#include "report/model/model.h"

/* A frame as the capture numbers it. The markers of cut stacks are no frames of the model. */
struct numbered_frame {
    const struct frame *frame;
    enum stack_end end;
};

struct numbered_location {
    struct location *location; /* NULL for a marker */
    enum stack_end end;
};

struct site_epoch {
    int64_t epoch;
    struct holding at[MARK_COUNT];
};

/* Which sites changed after which marks; see SITE_FIELDS. */
struct epochs {
    int64_t marks[MARK_COUNT];
    ARRAY(struct site_epoch) sites;
};

struct numbered_backing {
    int64_t pool_space, space;
    unsigned partial_marks;
    struct backing backing;
};

struct reader {
    struct run *run;
    struct process *process;
    ARRAY(struct module *) modules;
    ARRAY(struct numbered_location) locations;
    ARRAY(struct numbered_frame) frames;
    ARRAY(struct epochs) epochs; /* by space */
    ARRAY(struct capture_reset_site) reset_sites;
    ARRAY(struct capture_pool) pools;
    ARRAY(struct numbered_backing) backings;
    ARRAY(struct capture_backing_site) backing_sites;
    ARRAY(struct capture_tensor_site) tensor_sites;
    ARRAY(const char *) layers;
    int64_t layout_ns;
    struct table keys; /* of the records that have one; see KEYED */
    /* What later records belong to. Each is cleared when the next of its kind arrives. */
    struct site_epoch *site;
    struct space *snapshot_space;
    struct account *account;
    struct device *device;
    struct oom *oom;
    struct scope *scope;
    struct tensor_table *tensor_table;
    struct holder_search *search;
    bool has_progress, has_end;
    char fault[160];
};

void reader_deinit(struct reader *reader);
__attribute__((format(printf, 2, 3))) void reader_fault(struct reader *reader, const char *format,
                                                        ...);
/* A value from `lowest` to `highest`. */
int64_t reader_range(struct reader *reader, int64_t value, int64_t lowest, int64_t highest,
                     const char *what);
/* A size or count that must be known. */
int64_t reader_figure(struct reader *reader, int64_t value, const char *what);
/* Counts from the run's start. Unknown stays so. */
int64_t reader_time(struct reader *reader, int64_t time_ns);
int reader_device(struct reader *reader, int64_t device);
const char *reader_text(struct reader *reader, struct capture_text text);
/* NULL for an empty one. */
const char *reader_optional_text(struct reader *reader, struct capture_text text);
const struct frame *reader_stack(struct reader *reader, int64_t number);
/* Whether an array that holds `count` may take another item. */
bool reader_has_room(struct reader *reader, size_t count, size_t limit, const char *what);

/* The item of an array that has this key, added if it is new. NULL after a fault. */
#define KEYED(array, type, key, limit, what)                                              \
    ({                                                                                    \
        uint64_t checked = reader_range(reader, key, 0, INT64_MAX >> 8, "id");            \
        size_t index = table_index(&reader->keys, checked << 8 | (type), (array)->count); \
        bool has_room = reader_has_room(reader, index, limit, what);                      \
        if (has_room && index == (array)->count)                                          \
            array_push(array, {0});                                                       \
        has_room ? &(array)->items[index] : NULL;                                         \
    })

/* Each record of the schema has a reader, in the file named after its header in common/capture/. */
#define X(number, NAME, name) \
    void read_##name(struct reader *reader, const struct capture_##name *record);
CAPTURE_RECORDS(X)
#undef X

/* A site that has not changed since a mark held its live figures then. */
static inline struct holding site_at_mark(const struct space *space, const struct epochs *epochs,
                                          size_t site, enum mark_id mark)
{
    const struct site_epoch *saved = &epochs->sites.items[site];
    return epochs->marks[mark] > saved->epoch ? space->sites.items[site].live : saved->at[mark];
}

/* Adds a point, in place of those that it replaces. */
void reader_add_point(struct reader *reader, struct points *timeline,
                      const struct capture_point *record);

/* Adds a site with what the others lack of their space's totals, if they lack anything. */
void add_remainder_site(struct reader *reader, struct space *space, struct epochs *epochs);
void note_stale_details(struct reader *reader);
/* Orders them, and folds the driver's refusals into the pool's failure that they led to. */
void settle_ooms(struct process *process);

/* The process record, when it comes first. */
void reader_identify(struct reader *reader, const struct capture_process *record);
/* After the last record. */
void finish_core_records(struct reader *reader);
void finish_gpu_records(struct reader *reader);
void finish_pool_records(struct reader *reader);
void finish_tensor_records(struct reader *reader);
void finish_scope_records(struct reader *reader);
