#include "common/run_directory.h"

#include "common/errand.h"
#include "common/settings.h"
#include "common/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { MAX_NAME_PART = 96, SPARE_NAMES = 100 };
/* The room that a directory's path must leave for the name of a capture. */
enum { FILE_NAME_BYTES = 128 };

void add_file_name(struct text *text, const char *string)
{
    for (size_t i = 0; string[i] && i < MAX_NAME_PART; i++) {
        char c = string[i];
        bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
        text_add_bytes(text, is_letter || strchr("0123456789._-+@", c) ? &c : "_", 1);
    }
}

void add_host_name(struct text *text)
{
    struct utsname names = {0};
    SYS(uname, &names);
    add_file_name(text, names.nodename);
}

static void add_current_directory(struct text *text)
{
    char *end = text->bytes + text->length;
    if (SYS(getcwd, end, text->capacity - text->length) <= 0 || *end != '/') {
        *end = 0;
        text_add(text, "/proc/self/cwd");
        text->is_cut = true; /* it would mean another place after a chdir */
    }
    text->length = strlen(text->bytes);
    if (text->bytes[text->length - 1] != '/')
        text_add(text, "/");
}

void add_absolute_path(struct text *text, const char *path)
{
    if (*path != '/')
        add_current_directory(text);
    text_add(text, path);
}

static void add_two_digits(struct text *text, uint64_t number)
{
    text_format(text, "%u%u", number / 10, number % 10);
}

/* UTC, as 20240131-235959. */
static void add_time(struct text *text)
{
    uint64_t seconds = system_clock_ns(CLOCK_REALTIME) / 1000000000;
    uint64_t day = seconds / 86400, year = 1970, month = 1;
    for (;; month++) {
        year += month > 12;
        month = month > 12 ? 1 : month;
        bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        uint64_t days = month == 2 ? 28u + is_leap : 30 + (month + month / 8) % 2;
        if (day < days)
            break;
        day -= days;
    }
    text_add_number(text, year);
    add_two_digits(text, month);
    add_two_digits(text, day + 1);
    text_add(text, "-");
    add_two_digits(text, seconds / 3600 % 24);
    add_two_digits(text, seconds / 60 % 60);
    add_two_digits(text, seconds % 60);
}

static void add_pattern(struct text *text, const char *pattern)
{
    if (*pattern != '/')
        add_current_directory(text);
    for (; *pattern; pattern++) {
        if (*pattern != '%' || !pattern[1] || !strchr("pht%", pattern[1]))
            text_add_bytes(text, pattern, 1);
        else if (*++pattern == 'p')
            text_add_number(text, SYS(getpid));
        else if (*pattern == 'h')
            add_host_name(text);
        else if (*pattern == 't')
            add_time(text);
        else
            text_add(text, "%");
    }
    while (text->length > 1 && text->bytes[text->length - 1] == '/')
        text->bytes[--text->length] = 0;
}

/* Another user may have planted a link, or a directory under a name that we chose ourselves. */
static int make_one(const char *path, bool must_be_ours)
{
    int error = SYS(mkdirat, AT_FDCWD, path, 0700);
    struct stat found = {0};
    if (!error || SYS(newfstatat, AT_FDCWD, path, &found, AT_SYMLINK_NOFOLLOW) != 0)
        return error;
    bool is_ours = found.st_uid == SYS(geteuid);
    if (S_ISLNK(found.st_mode))
        return !must_be_ours && (is_ours || found.st_uid == 0) ? 0 : -ELOOP;
    if (!S_ISDIR(found.st_mode))
        return -ENOTDIR;
    return must_be_ours && !is_ours ? -EACCES : 0;
}

struct making {
    char path[PATH_MAX];
    bool is_default_name;
};

static int make_all(void *argument)
{
    struct making *making = argument;
    int error = 0;
    for (char *slash = making->path; !error && (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        error = make_one(making->path, false);
        *slash = '/';
    }
    if (!error)
        error = make_one(making->path, making->is_default_name);
    return error ? error : (int)SYS(faccessat, AT_FDCWD, making->path, W_OK | X_OK);
}

static int make_path(const struct text *path, bool is_default_name)
{
    if (path->is_cut || path->length + FILE_NAME_BYTES > PATH_MAX)
        return -ENAMETOOLONG;
    struct making making = {.is_default_name = is_default_name};
    memcpy(making.path, path->bytes, path->length);
    return errand_run(make_all, &making, sizeof making);
}

/* In a folder that everybody shares, another user may have taken the name. */
static int make_unclaimed_path(struct text *path)
{
    int error = make_path(path, true);
    size_t length = path->length;
    for (int spare = 2; spare < SPARE_NAMES; spare++) {
        if (error != -ELOOP && error != -EACCES && error != -ENOTDIR)
            break;
        path->length = length;
        text_format(path, "-%d", spare);
        error = make_path(path, true);
    }
    if (error)
        path->bytes[path->length = length] = 0;
    return error;
}

void run_refuge_prefix(char *const *environment, const char *run_id, struct text *prefix)
{
    /* A relative $TMPDIR no longer means what it did at the start. */
    const char *temporary = environment_get(environment, "TMPDIR");
    text_format(prefix, "%s/gpumemtrace.", temporary && *temporary == '/' ? temporary : "/tmp");
    add_file_name(prefix, run_id);
    text_add(prefix, ".user");
}

static bool name_refuge(char *const *environment, const char *run_id, struct text *directory)
{
    run_refuge_prefix(environment, run_id, directory);
    text_add_number(directory, SYS(geteuid));
    return !directory->is_cut;
}

bool run_refuge_make(char *const *environment, const char *run_id, struct text *directory)
{
    return name_refuge(environment, run_id, directory) && make_one(directory->bytes, true) == 0;
}

bool run_refuge_find(char *const *environment, const char *run_id, struct text *directory)
{
    return name_refuge(environment, run_id, directory) &&
           SYS(faccessat, AT_FDCWD, directory->bytes, F_OK) == 0 &&
           make_one(directory->bytes, true) == 0;
}

void run_directory_make(char *const *environment, const char *pattern, const char *default_name,
                        struct text *directory, struct text *warnings)
{
    if (*pattern)
        add_pattern(directory, pattern);
    else
        add_absolute_path(directory, default_name);
    int error = make_path(directory, !*pattern);
    if (!error)
        return;
    text_format(warnings, "gpumemtrace: cannot write to %q (%e)", directory->bytes, -error);

    const char *temporary = environment_get(environment, "TMPDIR");
    *directory = text_in(directory->bytes, directory->capacity);
    add_absolute_path(directory, temporary ? temporary : "/tmp");
    text_format(directory, "/%s", default_name);
    error = make_unclaimed_path(directory);
    if (!error) {
        text_format(warnings, "; using %q\n", directory->bytes);
        return;
    }
    text_format(warnings, " nor to %q (%e); nothing will be saved\n", directory->bytes, -error);
    *directory = text_in(directory->bytes, directory->capacity);
}
