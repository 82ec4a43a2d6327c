/* What the command says on stderr: messages and progress. One thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum exit_status { STATUS_FINE, STATUS_OVER_BUDGET, STATUS_ERROR };

/* Prints "gpumemtrace: " and one line, with control characters escaped. */
__attribute__((format(printf, 2, 3))) void complain_to(FILE *stream, const char *format, ...);
#define complain(...) complain_to(stderr, __VA_ARGS__)

/* Shows a bar if stderr is a terminal and the work has lasted half a second. Cheap to call. */
void progress_show(const char *activity, size_t done, size_t total);
/* Erases the bar, before anything else is written to the terminal. */
void progress_clear(void);
/* For commands that draw the terminal themselves, or share it with a program. */
void progress_disable(void);

/* True on a terminal that takes escape sequences. */
bool is_capable_terminal(FILE *stream);
/* True on a terminal that takes colour, unless NO_COLOR is set. */
bool stream_takes_colour(FILE *stream);
