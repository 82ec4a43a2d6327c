#include "report/symbols/arguments.h"

#include "report/base/words.h"

#include <ctype.h>
#include <string.h>

/* What lies between two of these is a word: a type's qualified name, or a value. */
#define PUNCTUATION "<>(),"

static const char *word_start(const char *text)
{
    return text + strspn(text, PUNCTUATION " &");
}

static size_t word_length(const char *word)
{
    return strcspn(word, PUNCTUATION);
}

static bool is_value(const char *word)
{
    size_t length = word_length(word);
    return isdigit((unsigned char)word[*word == '-']) || strncmp(word, "true", length) == 0 ||
           strncmp(word, "false", length) == 0;
}

/* The first word of `name` that differs, less the scopes that both have; NULL if there is none. A
 * type says more than a value, such as the size of a tile, so a later type is preferred. */
static const char *find_difference(const char *name, const char *other)
{
    const char *value = NULL;
    while (*name) {
        const char *word = word_start(name), *rival = word_start(other);
        size_t length = word_length(word), rival_length = word_length(rival);
        bool is_aligned = word - name == rival - other && memcmp(name, other, word - name) == 0;
        name = word + length;
        other = rival + rival_length;
        if (is_aligned && length == rival_length && memcmp(word, rival, length) == 0)
            continue;
        if (is_aligned && is_value(word) && is_value(rival)) {
            value = value ?: word;
            continue;
        }
        if (!is_aligned && value)
            break;
        const char *start = word;
        for (size_t i = 1; i < length && i < rival_length && word[i - 1] == rival[i - 1]; i++)
            start = word[i - 1] == ':' && word[i] != ':' ? word + i : start;
        return start;
    }
    return value;
}

/* A word from its first difference on, without the lambdas that follow its last. */
static void add_part(struct phrase *list, const char *first, const char *last)
{
    const char *end = memmem(last, word_length(last), "::{", 3) ?: last + word_length(last);
    end -= end[-1] == ' ';
    phrase_list(list, phrase_of("%.*s", (int)(end - first), first).text);
}

const char *telling_arguments(struct run *run, const char *name, const char *const *others,
                              size_t count)
{
    SCOPED bool *tells = allocate(strlen(name) + 1, sizeof *tells);
    bool differs = false;
    for (size_t i = 0; i < count; i++) {
        const char *difference = find_difference(name, others[i]);
        if (difference)
            differs = tells[difference - name] = true;
    }
    struct phrase list = {""};
    for (const char *word = name + strcspn(name, "<"); *(word = word_start(word));) {
        size_t length = word_length(word);
        const bool *marks = tells + (word - name), *first = memchr(marks, true, length);
        if (first)
            add_part(&list, name + (first - tells),
                     name + ((bool *)memrchr(marks, true, length) - tells));
        else if (!ends_with(list.text, "..."))
            phrase_list(&list, "...");
        word += length;
    }
    return intern(&run->strings, differs && *list.text ? phrase_of("<%s>", list.text).text : "");
}
