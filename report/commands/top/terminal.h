/* The terminal while `top` draws on it: the alternate screen, single keys, and the signals that
 * concern either. One thread.
 *
 * It writes plain ANSI sequences, since curses would need terminfo files that a bare container
 * lacks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <termios.h>

struct terminal {
    struct termios saved;
    bool reads_keys;
    int signals;       /* a signalfd */
    int ending_signal; /* 0 unless one ended the command */
    char keys[64];     /* read and not yet given out */
    size_t key_count;
};

struct terminal_size {
    size_t rows, columns;
};

enum input { INPUT_NONE, INPUT_REDRAW, INPUT_UP, INPUT_DOWN, INPUT_QUIT };

/* False if stdout is no terminal that can be drawn on. */
bool terminal_open(struct terminal *terminal);
/* Restores the screen and the keyboard. If a signal asked to quit, the command then dies of it. */
void terminal_close(struct terminal *terminal);
struct terminal_size terminal_size(void);
/* Replaces the screen with lines that end in newlines, and that fit it. */
void terminal_paint(const char *lines);
/* INPUT_NONE after that time, or for a key that means nothing. */
enum input terminal_wait(struct terminal *terminal, int milliseconds);
