/* The rules that make findings, and what they share. Private to this folder. One thread. */
#pragma once

#include "report/analysis/hosts.h"
#include "report/analysis/leaks.h"
#include "report/analysis/ooms.h"
#include "report/findings/findings.h"
#include "report/view/phrases.h"
#include "report/view/ranking.h"

/* One process under examination. */
struct inquiry {
    struct run *run;
    const struct process *process;
    struct findings *findings;
    struct table explained; /* the sites that a finding has accounted for */
};

/* In the order in which they are asked. */
void find_oom_cause(struct inquiry *inquiry);
void find_errors(struct inquiry *inquiry);
void find_leaks(struct inquiry *inquiry);
void find_stray_contexts(struct inquiry *inquiry);
void find_opaque_pools(struct inquiry *inquiry);
void find_unfreed(struct inquiry *inquiry);
void find_churn(struct inquiry *inquiry);
void find_retained_heap(struct inquiry *inquiry);
/* The nearest living ancestor whose memory a process inherited, or NULL. */
const struct process *forked_from(const struct process *process, int64_t time_ns);
/* These two are about a process among the others of its host. */
void find_memory_kill(struct inquiry *inquiry, const struct host *host);
void find_copies(struct inquiry *inquiry, const struct host *host);

/* Its title names the leak; change it if that is a cause. */
struct finding *add_leak_finding(struct inquiry *inquiry, const struct leak *leak);

/* Adds a line for the reading's largest tensors, if they are a good part of it. */
void add_largest_tensors(struct finding *finding, const struct space *space,
                         const struct reading *reading);
/* Each adds a line for the main holder, of a leak or of all tensors at an out-of-memory, and gives
 * it; or NULL. */
const struct holder *add_leak_holders(struct inquiry *inquiry, struct finding *finding,
                                      const struct leak *leak);
const struct holder *add_oom_holder(struct inquiry *inquiry, struct finding *finding,
                                    const struct oom *oom);
/* Garbage and tracebacks, in which nobody means to keep tensors. This and the next take NULL. */
bool holder_is_accident(const struct holder *holder);
/* How to let go of what it holds, or NULL. */
const char *holder_next_step(struct inquiry *inquiry, const struct holder *holder);

struct finding *add_finding(struct inquiry *inquiry, enum finding_kind kind, const char *space,
                            int64_t bytes, const struct frame *stack);
__attribute__((format(printf, 2, 3))) const char *sentence(struct inquiry *inquiry,
                                                           const char *format, ...);
void add_summary(struct finding *finding, const char *lead, const char *summary);
/* The stack is told from the large sites of `space`, which may be NULL. */
void add_line(struct finding *finding, const char *lead, const struct space *space,
              const struct frame *stack);
/* Up to `most` of the rows, each led by its size. */
void add_rows(struct finding *finding, const struct ranking *rows, size_t most);
/* "GPU memory", "pinned memory". */
const char *memory_words(enum space_kind kind);
