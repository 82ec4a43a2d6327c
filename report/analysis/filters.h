/* The filters that every command shares, and a run opened through them. One thread.
 *
 * They show in the model: run->processes holds only the chosen processes, and its other records
 * have is_selected or is_ignored. `top`, `at` and `since_ns` are for the view to apply. */
#pragma once

#include "report/analysis/moment.h"
#include "report/analysis/patterns.h"
#include "report/model/load.h"

enum site_order { BY_HELD, BY_TOTAL, BY_COUNT };

struct filters {
    struct load_options load;
    ARRAY(struct space_pattern) spaces;
    struct patterns ignored, mine, wrappers;
    struct strings strings; /* patterns that were read from a file */
    size_t frames;          /* of the user's in each row; 0: those that tell rows apart */
    enum site_order order;
    const char *scope;
    size_t top;       /* 0: the format's own choice */
    struct moment at; /* the peak unless has_at */
    bool has_at, has_since;
    int64_t since_ns; /* read it through filters_since_ns */
    int64_t last_ns;  /* --last, which also sets has_since; else 0 */
};

void filters_deinit(struct filters *filters);
/* False if nothing is left to report on; the run's last warning says why. Close it either way. */
bool run_open(struct run *run, const char *path, const struct filters *filters);
/* Prints the warnings, keeps the names that were found, and frees the run. */
void run_close(struct run *run);
/* Only frees it. */
void run_discard(struct run *run);

/* --top, or else `usual`. */
size_t filters_rows(const struct filters *filters, size_t usual);
/* Where --since or --last begins. */
int64_t filters_since_ns(const struct filters *filters, const struct run *run);
/* Where --since ends: at --at, else at the end. */
struct moment filters_until(const struct filters *filters);
/* What the filters ask of a space: what it allocated in --scope, else its change with --since, else
 * what it held at --at. */
struct reading filters_read(const struct filters *filters, const struct space *space);
/* Whether that reading is unknown for want of the event log, and not of the moment asked for. */
bool filters_lack_log(const struct filters *filters, const struct space *space,
                      const struct reading *reading);
/* Whether --scope admits something that happened in this scope or one inside it. */
bool filters_admit_scope(const struct filters *filters, const struct process *process, int64_t id);
/* Whether --space admits a space by its name, which may be a sum such as "device". */
bool filters_admit_space_name(const struct filters *filters, const char *name);
/* Warns of each filter that was given, and is named in `unused`, such as "top at". */
void filters_warn_of_unused(const struct filters *filters, const char *unused, const char *format,
                            struct run *run);
/* For formats that show one kind: without --space, selects device memory if any, else host. */
void filters_select_one_kind(const struct filters *filters, struct run *run);
