/* Writes Python's plain containers as a pickle of protocol 2, with only the operations that
 * PyTorch's viewer reads. One thread. */
#pragma once

#include <stdint.h>
#include <stdio.h>

void pickle_begin(FILE *out);
void pickle_end(FILE *out);
void pickle_int(FILE *out, int64_t number);
/* Invalid UTF-8 is replaced. */
void pickle_text(FILE *out, const char *text);
/* Makes a tuple of the two values before it. */
void pickle_pair(FILE *out);

/* An empty list; and the value before it added to the list before that. The viewer cannot take very
 * many items at once. */
void pickle_list(FILE *out);
void pickle_append(FILE *out);
/* Keys and values come in turn between these. */
void pickle_begin_dict(FILE *out);
void pickle_end_dict(FILE *out);

/* Numbers the value before it, from 0 up, so that it can be given again in five bytes. */
void pickle_remember(FILE *out, uint32_t number);
void pickle_recall(FILE *out, uint32_t number);
