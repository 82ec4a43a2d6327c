#include "report/view/errors.h"

#include <ctype.h>
#include <inttypes.h>

struct phrase error_title(const struct error *error)
{
    struct phrase title = name_words(error_kind_name(error->kind));
    *title.text = (char)toupper(*title.text);
    return title;
}

struct phrase error_phrase(const struct error *error)
{
    struct phrase what =
        phrase_of("%s%s", error->call ? error->call : "", error->call ? " of " : "");
    bool is_access = error->kind == ERROR_USE_AFTER_FREE || error->kind == ERROR_OUT_OF_BOUNDS;
    if (is_access && error->bytes > 0)
        phrase_add(&what, "%s at ", counted_words(error->bytes, "byte").text);
    phrase_add(&what, "0x%" PRIx64, (uint64_t)error->address);
    if (error->block_bytes > 0 && error->block_address != UNKNOWN &&
        error->block_address != error->address)
        phrase_add(&what, ", offset %s", count_words(error->address - error->block_address).text);
    if (error->block_bytes > 0)
        phrase_add(&what, ", block of %s",
                   is_access ? counted_words(error->block_bytes, "byte").text
                             : size_words(error->block_bytes).text);
    if (error->count > 1)
        phrase_add(&what, " (%s)", counted_words(error->count, "time").text);
    return what;
}
