/* The sections of the text report. Each prints nothing where it has nothing to say. One thread. */
#pragma once

#include "report/formats/text/page.h"

/* processes.c. The tree returns the process that the rest is about. */
void print_run_headline(struct page *page);
const struct process *print_processes(struct page *page);

/* devices.c */
void print_devices(struct page *page, const struct process *process);
void print_shares(struct page *page, const struct process *process,
                  const struct breakdown *breakdown);

/* failures.c */
void print_ooms(struct page *page, const struct process *process);
void print_errors(struct page *page, const struct process *process);

/* tensors.c */
void print_categories(struct page *page, const struct space *space, const struct reading *reading);
void print_tensors(struct page *page, const struct space *space, const struct reading *reading);
void print_holders(struct page *page, const struct process *process);

/* sites.c */
void print_gpu_sites(struct page *page, const struct process *process);
void print_growing(struct page *page, const struct process *process);
void print_gpu_leftovers(struct page *page, const struct process *process);
void print_host_space(struct page *page, const struct space *space);
void print_totals(struct page *page, const struct process *process);
void print_changes(struct page *page, const struct process *process);
void print_scope_allocations(struct page *page, const struct process *process);

/* resident.c. Pinned memory, resident memory, and the host's spaces. */
void print_host(struct page *page, const struct process *process);

/* activity.c */
void print_scopes(struct page *page, const struct process *process);
void print_kernels(struct page *page, const struct process *process);
void print_probe(struct page *page, const struct process *process);

/* session.c. All but the notes of a session's file. */
void print_session(struct page *page, const struct process *process);
