#include "report/formats/html/assets.h"

#include "report/base/memory.h"

// clang-format off
#define SCRIPTS(X) \
    X(breakdown) X(data) X(details) X(dom) X(flame) X(main) X(plot) X(selection) X(sites) \
    X(space) X(summary) X(table) X(timeline) X(tree) X(words)

#define INCLUDE(file) ".incbin \"report/formats/html/page/" file "\"\n"
#define EMBED(symbol, contents) \
    __asm__(".pushsection .rodata\n" \
            ".globl " #symbol "\n.hidden " #symbol "\n" \
            #symbol ":\n" contents ".byte 0\n" \
            ".popsection")
// clang-format on

EMBED(page_body, INCLUDE("body.html"));
EMBED(page_styles, INCLUDE("page.css") INCLUDE("cards.css") INCLUDE("charts.css"));

#define X(name)                                      \
    EMBED(page_script_##name, INCLUDE(#name ".js")); \
    extern const char page_script_##name[];
SCRIPTS(X)
#undef X

const struct script page_scripts[] = {
#define X(name) {#name ".js", page_script_##name},
    SCRIPTS(X)
#undef X
};
const size_t page_script_count = COUNT_OF(page_scripts);
