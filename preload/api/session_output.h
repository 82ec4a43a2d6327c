/* Gives a stopped session's outcome to the user: its file, its findings and its line on stderr. On
 * the thread that stopped it, outside thread_enter. */
#pragma once

#include "collector/inlet/queries.h"

/* Writes the file, and sets the report's path. Returns 0 or a negative errno value. After
 * -ETIMEDOUT the writing may still go on, and the outcome must not be destroyed. */
int session_write(struct session_outcome *session);
/* False if the visitor forked and this is the child, where the session no longer exists. */
bool session_visit(const struct session_outcome *session);
/* `error` is session_write's. */
void session_log(const struct session_outcome *session, int error);
