#include "report/symbols/short_name.h"

#include "report/base/words.h"
#include "report/symbols/fortran.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define IDENTIFIER DIGITS LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"

/* Past the bracket that closes the one at `text`, or past its first character if that is none. */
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

/* The first `wanted` that is in no brackets, or else `end`. */
static const char *find_outside_brackets(const char *text, const char *end, const char *wanted)
{
    while (text < end && !starts_with(text, wanted))
        text = skip_brackets(text);
    return text < end ? text : end;
}

static const char *skip_any(const char *text, const char *const *words)
{
    for (size_t i = 0; words[i];) {
        bool is_there = starts_with(text, words[i]);
        text += is_there ? strlen(words[i]) : 0;
        i = is_there ? 0 : i + 1;
    }
    return text;
}

/* The length of the operator's name that `text` begins with, or 0. */
static size_t operator_length(const char *text)
{
    size_t length = strlen("operator");
    if (!starts_with(text, "operator") || strspn(text, IDENTIFIER) > length)
        return 0;
    if (starts_with(text + length, "()"))
        return length + 2;
    if (text[length] == ' ')
        return length + strcspn(text + length, "(<");
    /* A later '<' begins its template arguments. */
    length += starts_with(text + length, "<<") ? 2 : text[length] == '<';
    return length + strspn(text + length, ">=!+-*/%&|^~,[]");
}

/* A mangled name does not say which namespaces are inline. Those that libraries add for their
 * versions have a reserved name that ends in a digit, or hold a number as long as a date. */
static bool is_version(const char *name, size_t length)
{
    enum { LONG_NUMBER = 6 };
    for (size_t i = 0; i < length; i++)
        if (strspn(name + i, DIGITS) >= LONG_NUMBER)
            return true;
    return *name == '_' && isdigit((unsigned char)name[length - 1]);
}

/* Past the scope that `text` begins with, if nobody would write it. */
static const char *skip_unwritten_scope(const char *text, bool is_nested)
{
    static const char *const nameless[] = {"(anonymous namespace)", "{anonymous}", "{impl#", NULL};
    const char *end =
        starts_with_any(text, nameless) ? skip_brackets(text) : text + strspn(text, IDENTIFIER);
    bool is_unwritten = end > text && starts_with(end, "::") &&
                        (strchr("({", *text) || (is_nested && is_version(text, end - text)));
    return is_unwritten ? end + 2 : text;
}

/* Writes {lambda(int)#2}, clang's $_1 and <lambda(int)> of gcc's debug information in one way, and
 * so Rust's {{closure}} and {closure#0}. Returns what follows, or `text` if it is no such name. */
static const char *put_closure(FILE *out, const char *text)
{
    const char *end;
    if (starts_with(text, "$_") && isdigit((unsigned char)text[2])) {
        end = text + 2 + strspn(text + 2, DIGITS);
        fprintf(out, "{lambda#%lu}", strtoul(text + 2, NULL, 10) + 1);
    } else if (*text == '{' || starts_with(text, "<lambda(")) {
        end = skip_brackets(text);
        const char *word = text + strspn(text, "{<"),
                   *number = find_outside_brackets(word, end, "#");
        fprintf(out, "{%.*s%.*s}", (int)strspn(word, LOWER_CASE " _"), word,
                number < end ? (int)strspn(number, "#" DIGITS) : 0, number);
    } else {
        return text;
    }
    return starts_with(end, "::operator()") ? end + strlen("::operator()") : end;
}

/* Past what `text` begins with, if that says nothing at any depth of template arguments. */
static const char *skip_noise(const char *text)
{
    static const char *const qualifiers[] = {" const", " volatile", " &", "&", NULL};
    if (starts_with(text, "[abi:"))
        return skip_brackets(text);
    if (starts_with(text, "::<") && !starts_with(text, "::<lambda("))
        return text + 2; /* Rust's arguments */
    if (starts_with(text, " >"))
        return text + 1;
    /* The parameters of a function that is another name's scope. */
    const char *end = *text == '(' ? skip_any(skip_brackets(text), qualifiers) : text;
    return starts_with(end, "::") ? end : text;
}

/* Gives every compiler's names one spelling. Free the result. */
static char *tidy(const char *name)
{
    char *text;
    size_t size;
    FILE *out = memory_stream_open(&text, &size);
    for (const char *next = name, *end; *next; next = end) {
        if ((end = skip_unwritten_scope(next, next > name && next[-1] == ':')) > next ||
            (end = put_closure(out, next)) > next || (end = skip_noise(next)) > next)
            continue;
        end = next + (operator_length(next) ?: strspn(next, IDENTIFIER) ?: 1);
        fwrite_unlocked(next, 1, end - next, out);
    }
    memory_stream_close(out);
    return text;
}

/* Rust's <Type as Trait>::f becomes Type::f, or Trait::f if the type has no path. */
static void unwrap_self_type(char *name)
{
    static const char *const prefixes[] = {"&", "*", "mut ", "const ", "dyn ", NULL};
    for (const char *rest; *name == '<' && starts_with(rest = skip_brackets(name), "::");) {
        const char *start = skip_any(name + 1, prefixes), *close = rest - 1;
        const char *end = find_outside_brackets(start, close, " ");
        const char *trait = find_outside_brackets(end, close, " as ");
        if (trait < close && find_outside_brackets(start, end, "::") == end) {
            start = trait + strlen(" as ");
            end = close;
        }
        memmove(name, start, end - start);
        memmove(name + (end - start), rest, strlen(rest) + 1);
    }
}

/* Keeps the qualified name of a declaration, in place. Returns its length. */
static size_t keep_name(char *name, bool keeps_arguments)
{
    size_t used = 0;
    bool is_operator = false;
    for (const char *next = name, *end; *next; next = end) {
        size_t length = !used || name[used - 1] == ':' ? operator_length(next) : 0;
        end = length ? next + length : skip_brackets(next);
        size_t kept = end - next;
        bool is_decltype = used == strlen("decltype") && starts_with(name, "decltype");
        if (length) {
            is_operator = true;
        } else if (!used && starts_with(next, "(*")) {
            end = next + 2; /* it returns a pointer to a function */
            kept = 0;
        } else if (*next == '(' && used && !is_decltype) {
            break; /* the parameters */
        } else if (*next == ' ' && !is_operator) {
            used = kept = 0; /* that was the return type */
        } else if (*next == '(' || (*next == ' ' && *end == '<') ||
                   (*next == '<' && !keeps_arguments)) {
            kept = 0;
        }
        const char *number = *next == '{' ? memchr(next, '#', kept) : NULL;
        kept = number ? (size_t)(number - next) : kept;
        memmove(name + used, next, kept);
        used += kept;
        if (number)
            name[used++] = '}';
    }
    return used;
}

static const char *shorten(struct run *run, const char *demangled, bool keeps_arguments)
{
    SCOPED char *name = fortran_name(demangled) ?: tidy(demangled);
    unwrap_self_type(name);
    size_t length = keep_name(name, keeps_arguments);
    return length ? intern_bytes(&run->strings, name, length) : intern(&run->strings, demangled);
}

const char *short_name(struct run *run, const char *demangled)
{
    /* Thousands of frames share a name, and one name can have thousands of characters. */
    void **known = table_place_of(&run->short_names, (uintptr_t)intern(&run->strings, demangled));
    if (!*known)
        *known = (void *)shorten(run, demangled, false);
    return *known;
}

const char *name_with_arguments(struct run *run, const char *demangled)
{
    return shorten(run, demangled, true);
}
