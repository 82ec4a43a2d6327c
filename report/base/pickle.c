#include "report/base/pickle.h"

#include "report/base/memory.h"
#include "report/base/unicode.h"

static void write_number(FILE *out, const char *operation, uint64_t number, int bytes)
{
    fputs(operation, out);
    for (int i = 0; i < bytes; i++)
        fputc((int)(number >> 8 * i & 0xff), out);
}

void pickle_begin(FILE *out)
{
    fputs("\x80\x02", out);
}

void pickle_end(FILE *out)
{
    fputc('.', out);
}

void pickle_int(FILE *out, int64_t number)
{
    if (number >= 0 && number <= INT32_MAX)
        write_number(out, "J", number, 4);
    else
        write_number(out, "\x8a\x08", number, 8);
}

static const char *keep(char character)
{
    (void)character;
    return NULL;
}

void pickle_text(FILE *out, const char *text)
{
    SCOPED char *valid = NULL;
    size_t length;
    FILE *stream = memory_stream_open(&valid, &length);
    write_escaped(stream, text, keep);
    memory_stream_close(stream);
    write_number(out, "X", length, 4);
    fwrite(valid, 1, length, out);
}

void pickle_pair(FILE *out)
{
    fputs("\x86", out);
}

void pickle_list(FILE *out)
{
    fputc(']', out);
}

void pickle_append(FILE *out)
{
    fputc('a', out);
}

void pickle_begin_dict(FILE *out)
{
    fputs("}(", out);
}

void pickle_end_dict(FILE *out)
{
    fputc('u', out);
}

void pickle_remember(FILE *out, uint32_t number)
{
    write_number(out, "r", number, 4);
}

void pickle_recall(FILE *out, uint32_t number)
{
    write_number(out, "j", number, 4);
}
