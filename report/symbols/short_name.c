#include "report/symbols/short_name.h"

#include "report/base/words.h"

#include <ctype.h>
#include <string.h>

/* Past the bracket that closes the one at `text`. */
static const char *skip_brackets(const char *text)
{
    int depth = 0;
    do {
        if (starts_with(text, "->"))
            text++;
        else if (strchr("<([{", *text))
            depth++;
        else if (strchr(">)]}", *text))
            depth--;
    } while (*++text && depth > 0);
    return text;
}

/* The length of the operator's name that `text` begins with, or 0. */
static size_t operator_length(const char *text)
{
    size_t length = strlen("operator");
    if (!starts_with(text, "operator") || isalnum((unsigned char)text[length]) ||
        text[length] == '_')
        return 0;
    if (starts_with(text + length, "()"))
        return length + 2;
    if (text[length] == ' ')
        return length + strcspn(text + length, "(<");
    return length + strspn(text + length, "<>=!+-*/%&|^~,[]");
}

const char *short_name(struct run *run, const char *demangled)
{
    SCOPED char *name = allocate(strlen(demangled) + 1, 1);
    size_t used = 0;
    bool has_parameters = false;
    for (const char *next = demangled; *next;) {
        size_t kept = !used || name[used - 1] == ':' ? operator_length(next) : 0;
        if (kept) {
            memcpy(name + used, next, kept);
            used += kept;
            next += kept + (starts_with(next + kept, " <") ? 1 : 0);
        } else if (starts_with(next, "(anonymous namespace)::")) {
            next += strlen("(anonymous namespace)::");
        } else if (starts_with(next, "{lambda(")) {
            used = stpcpy(name + used, "{lambda}") - name;
            next = skip_brackets(next);
        } else if (strchr("<([", *next)) {
            has_parameters |= *next == '(' && used; /* else it is decltype's */
            next = skip_brackets(next);
        } else if (*next != ' ') {
            name[used++] = *next++;
        } else if (has_parameters) {
            next += strcspn(next, ":"); /* const, and its like */
        } else {
            next++;
            used = 0; /* that was the return type */
        }
    }
    return used ? intern_bytes(&run->strings, name, used) : intern(&run->strings, demangled);
}
