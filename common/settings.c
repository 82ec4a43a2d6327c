#include "common/settings.h"

#include "common/text.h"
#include "common/units.h"

#include <stddef.h>
#include <string.h>

const struct setting setting_table[] = {
#define X(NAME, member, type, initial, allowed, meaning) \
    {#NAME, initial, allowed, meaning, SETTING_##type, offsetof(struct settings, member)},
    SETTINGS(X)
#undef X
        {0},
};

/* Copies the nth choice to `out`; false past the last. */
static bool choice_at(const struct setting *setting, uint64_t n, struct text *out)
{
    const char *choice = setting->allowed;
    for (; n; n--) {
        choice = strchr(choice, ' ');
        if (!choice++)
            return false;
    }
    text_add_bytes(out, choice, strcspn(choice, ","));
    return true;
}

static bool parse_choice(const struct setting *setting, struct word word, uint64_t *number)
{
    bool off = word_is(word, "0") || word_is(word, "false") || word_is(word, "no");
    bool on =
        word_is(word, "1") || word_is(word, "true") || word_is(word, "yes") || word_is(word, "on");
    /* "On" is the first choice that is not "off", where there is an "off". */
    on = on && strstr(setting->allowed, "off");
    for (*number = 0;; ++*number) {
        TEXT_BUFFER(choice, 16);
        if (!choice_at(setting, *number, &choice))
            return false;
        if (word_is(word, choice.bytes) || (strcmp(choice.bytes, "off") == 0 ? off : on))
            return true;
    }
}

bool setting_parse(const struct setting *setting, const char *value, struct settings *settings)
{
    if (!word_trim(value, strlen(value)).length)
        value = setting->initial;
    struct word word = word_trim(value, strlen(value));
    char *member = (char *)settings + setting->offset;
    uint64_t number = 0;
    switch (setting->type) {
    case SETTING_TEXT:
        if (word.length >= SETTING_MAX_TEXT)
            return false;
        memcpy(member, word.text, word.length);
        member[word.length] = 0;
        return true;
    case SETTING_CHOICE:
        if (!parse_choice(setting, word, &number))
            return false;
        break;
    case SETTING_SIZE:
        if (!parse_size(value, &number) || number < 16 || number > 1 << 30)
            return false;
        break;
    case SETTING_DEPTH:
        if (!parse_count(value, &number) || number > MAX_DEPTH)
            return false;
        break;
    }
    memcpy(member, &number, sizeof number);
    return true;
}

void settings_init(struct settings *settings)
{
    for (const struct setting *setting = setting_table; setting->name; setting++)
        setting_parse(setting, "", settings);
}

void setting_format(const struct setting *setting, const struct settings *settings,
                    struct text *out)
{
    const char *member = (const char *)settings + setting->offset;
    if (setting->type == SETTING_TEXT)
        text_add(out, member);
    else if (setting->type == SETTING_CHOICE)
        choice_at(setting, *(const uint64_t *)member, out);
    else
        text_add_number(out, *(const uint64_t *)member);
}

static void read_variable(const char *variable, struct settings *settings, struct text *warnings)
{
    const char *name = variable + strlen(SETTING_PREFIX);
    size_t length = strcspn(name, "=");
    for (const struct setting *setting = setting_table; setting->name; setting++) {
        if (strncmp(name, setting->name, length) != 0 || setting->name[length])
            continue;
        if (!setting_parse(setting, name + length + (name[length] == '='), settings))
            text_format(warnings, "gpumemtrace: %q is not valid (allowed: %s); using %s\n",
                        variable, setting->allowed,
                        *setting->initial ? setting->initial : "the default");
        return;
    }
    TEXT_BUFFER(unknown, 128);
    text_add_bytes(&unknown, variable, name + length - variable);
    text_format(warnings, "gpumemtrace: %q is not a setting (allowed:", unknown.bytes);
    for (const struct setting *setting = setting_table; setting->name; setting++)
        text_format(warnings, " %s%s", setting->name, setting[1].name ? "," : ")\n");
}

void settings_read(char *const *environment, struct settings *settings, struct text *warnings)
{
    settings_init(settings);
    for (; environment && *environment; environment++)
        if (strncmp(*environment, SETTING_PREFIX, strlen(SETTING_PREFIX)) == 0)
            read_variable(*environment, settings, warnings);
}

const char *environment_get(char *const *environment, const char *name)
{
    size_t length = strlen(name);
    for (; environment && *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return (*environment)[length + 1] ? *environment + length + 1 : NULL;
    return NULL;
}
