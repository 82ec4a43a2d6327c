/* Names and makes the run directory. No allocation: any thread. */
#pragma once

#include "common/text.h"

/* Makes the directory that `pattern` names, or else `default_name` in the current directory, or
 * failing that `default_name` in $TMPDIR. Leaves its absolute path, or nothing, in `directory`. */
void run_directory_make(char *const *environment, const char *pattern, const char *default_name,
                        struct text *directory, struct text *warnings);

/* A refuge is where one user's processes go on when the run directory is out of their reach. Its
 * path is this prefix, in $TMPDIR, and the user's number. */
void run_refuge_prefix(char *const *environment, const char *run_id, struct text *prefix);
bool run_refuge_make(char *const *environment, const char *run_id, struct text *directory);
/* The same, but only if it is there already. */
bool run_refuge_find(char *const *environment, const char *run_id, struct text *directory);

/* Adds the start of a string, with anything unfit for a file name replaced. */
void add_file_name(struct text *text, const char *string);
void add_host_name(struct text *text);
/* Adds the current directory first if the path is relative. */
void add_absolute_path(struct text *text, const char *path);
