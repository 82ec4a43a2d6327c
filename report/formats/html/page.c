/* One page that needs no network: its styles, scripts and data are all inside it. The data is
 * gzipped and in base64, so no text of the user's ever passes through the HTML parser. */
#include "report/formats/html/parts.h"

#include <string.h>
#include <sys/param.h>

// clang-format off
#define SCRIPTS(X) \
    X(breakdown) X(data) X(details) X(dom) X(flame) X(main) X(plot) X(resident) X(selection) \
    X(sites) X(space) X(summary) X(table) X(tensors) X(timeline) X(tree) X(words)

#define INCLUDE(file) ".incbin \"report/formats/html/page/" file "\"\n"
#define EMBED(symbol, contents) \
    __asm__(".pushsection .rodata\n" \
            ".globl " #symbol "\n.hidden " #symbol "\n" \
            #symbol ":\n" contents ".byte 0\n" \
            ".popsection"); \
    extern const char symbol[]
// clang-format on

EMBED(page_body, INCLUDE("body.html"));
EMBED(page_styles, INCLUDE("page.css") INCLUDE("cards.css") INCLUDE("charts.css"));

#define X(name) EMBED(page_script_##name, INCLUDE(#name ".js"));
SCRIPTS(X)
#undef X

static void write_base64(FILE *out, const void *data, size_t length)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const unsigned char *bytes = data;
    for (size_t done = 0; done < length; done += 3) {
        size_t taken = MIN(length - done, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < taken; i++)
            group |= (uint32_t)bytes[done + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(i <= taken ? digits[group >> (18 - 6 * i) & 63] : '=', out);
    }
}

/* An import map lets the scripts stay the modules that they are in the source tree. */
static void write_scripts(FILE *out)
{
    static const char *const scripts[][2] = {
#define X(name) {#name ".js", page_script_##name},
        SCRIPTS(X)
#undef X
    };
    fputs("<script type=\"importmap\">{\"imports\": {\n", out);
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        fprintf(out, "%s\"%s\": \"data:text/javascript;base64,", i ? ",\n" : "", scripts[i][0]);
        write_base64(out, scripts[i][1], strlen(scripts[i][1]));
        fputc('"', out);
    }
    fputs("}}</script>\n<script type=\"module\">import \"main.js\";</script>\n", out);
}

void write_page(FILE *out, const struct bytes *parts, size_t count)
{
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'unsafe-inline' data:; style-src 'unsafe-inline'\">\n"
            "<title>gpumemtrace</title>\n<style>\n%s</style>\n",
            page_styles);
    fputs(page_body, out);
    for (size_t i = 0; i < count; i++) {
        fprintf(out, "<script type=\"application/gzip\" id=\"part-%zu\">", i);
        write_base64(out, parts[i].items, parts[i].count);
        fputs("</script>\n", out);
    }
    write_scripts(out);
    fputs("</html>\n", out);
}
