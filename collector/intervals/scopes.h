/* Labelled windows of time, and each space's peak inside them. Under the drain lock. */
#pragma once

#include "collector/inlet/events.h"
#include "collector/intervals/paths.h"
#include "collector/scopes/gauges.h"

struct open_scope;
struct update;

/* Takes the events of collector/scopes/actions.h. */
void scopes_apply(struct collector *collector, const struct memory_action *action,
                  const char *label);
const struct gauges *scopes_gauges(struct collector *collector);
size_t scopes_open_count(const struct collector *collector);

/* NULL unless it is open. Use the result at once, before any further event. */
struct open_scope *scopes_find(struct collector *collector, uint64_t id);
const char *scope_label(const struct collector *collector, const struct open_scope *scope);
/* `gauge` is one of scopes_gauges. */
struct scope_usage scope_read(struct collector *collector, struct open_scope *scope,
                              const struct level_gauge *gauge);
void scope_reset_peak(struct collector *collector, struct open_scope *scope);
void scope_end(struct collector *collector, struct open_scope *scope);

/* These are called only once collector->scopes exists. */
uint32_t scopes_current_path(const struct collector *collector);
bool scopes_need_whole(const struct collector *collector);
void scopes_put(struct collector *collector, struct update *update);
void scopes_deinit(struct collector *collector);
