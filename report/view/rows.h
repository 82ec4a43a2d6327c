/* The figures of each record, by the names that users know. One thread.
 *
 * JSON writes every cell of a row, the HTML page gets them as its data, and Prometheus exports
 * those that have a help text. So a new figure is one line of rows.c. */
#pragma once

#include "report/analysis/breakdown.h"
#include "report/analysis/gpus.h"
#include "report/analysis/growth.h"
#include "report/view/sites.h"

enum cell_type {
    CELL_ABSENT,
    CELL_NUMBER,
    CELL_UNSIGNED,
    CELL_DEVICE,
    CELL_FLAG,
    CELL_TEXT,
    CELL_STACK,
    CELL_SHAPE,
    CELL_SIZES /* a tensor's shape, as the model spells it */
};

struct cell {
    const char *key;
    enum cell_type type;
    bool only_rises; /* a counter, not a gauge */
    union {
        int64_t number;   /* UNKNOWN, or NO_DEVICE for a device, where there is none */
        const char *text; /* may be NULL */
        const struct frame *stack;
        const int64_t *shape; /* three axes */
    };
    const char *help;
};

#define NUMBER(key, value) ((struct cell){key, CELL_NUMBER, .number = (value)})
#define UNSIGNED(key, value) ((struct cell){key, CELL_UNSIGNED, .number = (int64_t)(value)})
#define DEVICE(value) ((struct cell){"device", CELL_DEVICE, .number = (value)})
#define FLAG(key, value) ((struct cell){key, CELL_FLAG, .number = (value) != 0})
#define TEXT(key, value) ((struct cell){key, CELL_TEXT, .text = (value)})
#define STACK(key, value) ((struct cell){key, CELL_STACK, .stack = (value)})
#define SHAPE(key, value) ((struct cell){key, CELL_SHAPE, .shape = (value)})
#define SIZES(key, value) ((struct cell){key, CELL_SIZES, .text = (value)})
#define GAUGE(key, value, job) ((struct cell){key, CELL_NUMBER, .number = (value), .help = job})
#define COUNTER(key, value, job) \
    ((struct cell){key, CELL_NUMBER, true, .number = (value), .help = job})
#define ONLY_IF(condition, present) ((condition) ? (present) : (struct cell){0})

enum { MAX_CELLS = 24 };

struct row {
    struct cell cells[MAX_CELLS];
};

#define ROW(...) ((struct row){{__VA_ARGS__}})

struct row gpu_row(const struct gpu *gpu);
struct row process_row(const struct process *process);
struct row probe_row(const struct capture_probe *probe);
/* What a device is, and what the process's use of it adds. */
struct row device_row(const struct device *device);
struct row device_use_row(const struct device *device);
struct row breakdown_row(const struct breakdown *breakdown);
struct row share_row(const struct share *share);
struct row context_row(const struct context *context);
struct cell requested_cell(const struct oom *oom);
struct row oom_row(const struct process *process, const struct oom *oom);
struct row oom_block_row(const struct process *process, const struct oom *oom,
                         const struct oom_block *block);
struct row survivor_row(const struct survivor *survivor);
struct row error_row(const struct error *error);
struct row kernel_row(struct run *run, const struct kernel *kernel);
struct row scope_row(const struct scope *scope);
struct row usage_row(const struct scope_usage *usage);
/* Which space it is, and what it held. */
struct row space_name_row(const struct space *space);
struct row space_row(const struct space *space);
/* `site` is the place of its site among those that are listed. */
struct row tensor_row(const struct space *space, const struct tensor *tensor, int64_t site);
struct row growth_row(const struct growth *growth);
struct row site_row(const struct space *space, size_t id, const struct site_readings *readings);
