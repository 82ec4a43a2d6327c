#include "report/base/words.h"

#include "common/capture/format.h"
#include "common/text.h"

#include <inttypes.h>
#include <string.h>

static const struct phrase unknown = {"unknown"};

struct phrase phrase_of(const char *format, ...)
{
    struct phrase phrase;
    PRINT_ARGUMENTS(phrase.text, sizeof phrase.text, format);
    return phrase;
}

void phrase_add(struct phrase *phrase, const char *format, ...)
{
    size_t used = strlen(phrase->text);
    PRINT_ARGUMENTS(phrase->text + used, sizeof phrase->text - used, format);
}

void phrase_list(struct phrase *list, const char *item)
{
    phrase_add(list, "%s%s", *list->text ? ", " : "", item);
}

struct phrase size_words(int64_t bytes)
{
    if (bytes == CAPTURE_UNKNOWN)
        return unknown;
    struct phrase words;
    struct text text = text_in(words.text, sizeof words.text);
    text_format(&text, "%b", bytes);
    return words;
}

struct phrase change_words(int64_t bytes)
{
    return phrase_of("%s%s", bytes > 0 ? "+" : "", size_words(bytes).text);
}

struct phrase time_words(int64_t nanoseconds)
{
    if (nanoseconds == CAPTURE_UNKNOWN)
        return unknown;
    int64_t seconds = nanoseconds / 1000000000;
    if (seconds >= 3600)
        return phrase_of("%" PRId64 "h%02dm", seconds / 3600, (int)(seconds / 60 % 60));
    if (seconds >= 60)
        return phrase_of("%dm%02ds", (int)(seconds / 60), (int)(seconds % 60));
    if (nanoseconds >= 999500000)
        return phrase_of("%.1fs", (double)nanoseconds / 1e9);
    int decimals = nanoseconds >= 10000000 ? 0 : nanoseconds >= 100000 ? 1 : nanoseconds ? 3 : 0;
    return phrase_of("%.*fms", decimals, (double)nanoseconds / 1e6);
}

struct phrase count_words(int64_t count)
{
    if (count == CAPTURE_UNKNOWN)
        return unknown;
    if (count > -1000 && count < 1000)
        return phrase_of("%d", (int)count);
    return phrase_of("%s,%03d", count_words(count / 1000).text, (int)imaxabs(count % 1000));
}

struct phrase counted_words(int64_t count, const char *noun)
{
    int stem = (int)strlen(noun);
    const char *ending = ends_with(noun, "s") || ends_with(noun, "ch") ? "es" : "s";
    if (count == 1 || count == -1) {
        ending = "";
    } else if (ends_with(noun, "y")) {
        stem--;
        ending = "ies";
    }
    return phrase_of("%s %.*s%s", count_words(count).text, stem, noun, ending);
}

struct phrase share_words(int64_t part, int64_t whole)
{
    double percent = whole > 0 ? 100.0 * (double)part / (double)whole : 0;
    if (percent > 0 && percent < 0.5)
        return phrase_of("<1%%");
    return phrase_of("%.0f%%", percent > 99 && part < whole ? 99 : percent);
}

struct phrase name_words(const char *name)
{
    struct phrase words = phrase_of("%s", name);
    for (char *gap; (gap = strchr(words.text, '_'));)
        *gap = ' ';
    return words;
}

bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), wanted = strlen(suffix);
    return length >= wanted && strcmp(string + length - wanted, suffix) == 0;
}

bool starts_with_any(const char *string, const char *const *prefixes)
{
    while (*prefixes && !starts_with(string, *prefixes))
        prefixes++;
    return *prefixes;
}

bool contains_any(const char *string, const char *const *parts)
{
    while (*parts && !strstr(string, *parts))
        parts++;
    return *parts;
}

bool equals_any(const char *string, const char *const *names)
{
    while (*names && strcmp(string, *names) != 0)
        names++;
    return *names;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
