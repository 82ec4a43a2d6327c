#include "report/commands/top/terminal.h"

#include "report/base/memory.h"
#include "report/base/message.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* The alternate screen, with no cursor and no wrapping of long lines. */
#define ENTER_SCREEN "\033[?1049h\033[?25l\033[?7l"
#define LEAVE_SCREEN "\033[?7h\033[?25h\033[?1049l"

enum { USUAL_ROWS = 24, USUAL_COLUMNS = 80 };

static void enter(struct terminal *terminal)
{
    terminal->reads_keys = tcgetattr(STDIN_FILENO, &terminal->saved) == 0;
    if (terminal->reads_keys) {
        struct termios single_keys = terminal->saved;
        single_keys.c_lflag &= ~(ICANON | ECHO);
        single_keys.c_cc[VMIN] = 1;
        single_keys.c_cc[VTIME] = 0;
        tcsetattr(STDIN_FILENO, TCSANOW, &single_keys);
    }
    fputs(ENTER_SCREEN, stdout);
}

static void leave(const struct terminal *terminal)
{
    fputs(LEAVE_SCREEN, stdout);
    fflush(stdout);
    if (terminal->reads_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &terminal->saved);
}

static sigset_t watched_signals(void)
{
    static const int numbers[] = {SIGWINCH, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&set, numbers[i]);
    return set;
}

/* Lets a watched signal have its usual effect. */
static void pass_on(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

bool terminal_open(struct terminal *terminal)
{
    if (!is_capable_terminal(stdout))
        return false;
    sigset_t set = watched_signals();
    *terminal = (struct terminal){.signals = signalfd(-1, &set, SFD_CLOEXEC)};
    if (terminal->signals < 0)
        return false;
    sigprocmask(SIG_BLOCK, &set, NULL);
    /* A whole screen goes out in one write, so that it does not flicker. */
    static char screen[1 << 16];
    setvbuf(stdout, screen, _IOFBF, sizeof screen);
    enter(terminal);
    return true;
}

void terminal_close(struct terminal *terminal)
{
    leave(terminal);
    close(terminal->signals);
    if (terminal->ending_signal)
        pass_on(terminal->ending_signal);
}

struct terminal_size terminal_size(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || !size.ws_row || !size.ws_col)
        return (struct terminal_size){USUAL_ROWS, USUAL_COLUMNS};
    return (struct terminal_size){size.ws_row, size.ws_col};
}

void terminal_paint(const char *lines)
{
    size_t row = 0;
    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
        printf("\033[%zu;1H\033[K%.*s", ++row, (int)(end - lines), lines);
    fflush(stdout);
}

static enum input take_signal(struct terminal *terminal)
{
    struct signalfd_siginfo signal;
    if (read(terminal->signals, &signal, sizeof signal) != sizeof signal ||
        signal.ssi_signo == SIGWINCH)
        return INPUT_REDRAW;
    if (signal.ssi_signo != SIGTSTP) {
        terminal->ending_signal = (int)signal.ssi_signo;
        return INPUT_QUIT;
    }
    leave(terminal);
    pass_on(SIGTSTP);
    enter(terminal);
    return INPUT_REDRAW;
}

static enum input take_key(struct terminal *terminal)
{
    static const struct {
        const char *bytes;
        enum input input;
    } keys[] = {
        {"\033[A", INPUT_UP},   {"\033OA", INPUT_UP}, {"k", INPUT_UP},   {"\033[B", INPUT_DOWN},
        {"\033OB", INPUT_DOWN}, {"j", INPUT_DOWN},    {"q", INPUT_QUIT}, {"\f", INPUT_REDRAW},
    };
    enum input input = INPUT_NONE;
    size_t taken = 1;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        size_t length = strlen(keys[i].bytes);
        if (length <= terminal->key_count && memcmp(terminal->keys, keys[i].bytes, length) == 0) {
            input = keys[i].input;
            taken = length;
        }
    }
    terminal->key_count -= taken;
    memmove(terminal->keys, terminal->keys + taken, terminal->key_count);
    return input;
}

enum input terminal_wait(struct terminal *terminal, int milliseconds)
{
    if (terminal->key_count)
        return take_key(terminal);
    struct pollfd sources[] = {
        {.fd = terminal->signals, .events = POLLIN},
        {.fd = terminal->reads_keys ? STDIN_FILENO : -1, .events = POLLIN},
    };
    if (poll(sources, COUNT_OF(sources), milliseconds) <= 0)
        return INPUT_NONE;
    if (sources[0].revents)
        return take_signal(terminal);
    ssize_t count = read(STDIN_FILENO, terminal->keys, sizeof terminal->keys);
    if (count <= 0)
        return INPUT_QUIT; /* the terminal is gone */
    terminal->key_count = count;
    return take_key(terminal);
}
