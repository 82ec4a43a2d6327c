#include "report/base/json_writer.h"

#include "common/capture/format.h"
#include "common/text.h"
#include "report/base/unicode.h"

static const char *escape(char character)
{
    static char code[sizeof "\\u0000"];
    if (character == '"')
        return "\\\"";
    if (character == '\\')
        return "\\\\";
    if (character == '<')
        return "\\u003c";
    if (character >= ' ' && character != 0x7f)
        return NULL;
    snprintf(code, sizeof code, "\\u%04x", (unsigned char)character);
    return code;
}

static void write_string(FILE *out, const char *string)
{
    putc_unlocked('"', out);
    write_escaped(out, string, escape);
    putc_unlocked('"', out);
}

static void begin_value(struct json *json, const char *key)
{
    if (json->needs_comma)
        putc_unlocked(',', json->out);
    if (key) {
        write_string(json->out, key);
        putc_unlocked(':', json->out);
    }
    json->needs_comma = true;
}

void json_verbatim(struct json *json, const char *key, const char *text)
{
    begin_value(json, key);
    fputs_unlocked(text, json->out);
}

void json_begin_object(struct json *json, const char *key)
{
    json_verbatim(json, key, "{");
    json->needs_comma = false;
}

void json_end_object(struct json *json)
{
    putc_unlocked('}', json->out);
    json->needs_comma = true;
}

void json_begin_array(struct json *json, const char *key)
{
    json_verbatim(json, key, "[");
    json->needs_comma = false;
}

void json_end_array(struct json *json)
{
    putc_unlocked(']', json->out);
    json->needs_comma = true;
}

void json_null(struct json *json, const char *key)
{
    json_verbatim(json, key, "null");
}

void json_bool(struct json *json, const char *key, bool value)
{
    json_verbatim(json, key, value ? "true" : "false");
}

static void write_number(struct json *json, const char *key, const char *sign, uint64_t magnitude)
{
    TEXT_BUFFER(digits, 24);
    text_add(&digits, sign);
    text_add_number(&digits, magnitude);
    json_verbatim(json, key, digits.bytes);
}

void json_int(struct json *json, const char *key, int64_t value)
{
    if (value == CAPTURE_UNKNOWN)
        json_null(json, key);
    else
        write_number(json, key, value < 0 ? "-" : "", value < 0 ? -value : value);
}

void json_int_array(struct json *json, const char *key, const int64_t *values, size_t count)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++)
        json_int(json, NULL, values[i]);
    json_end_array(json);
}

void json_unsigned(struct json *json, const char *key, uint64_t value)
{
    write_number(json, key, "", value);
}

void json_string(struct json *json, const char *key, const char *value)
{
    if (!value) {
        json_null(json, key);
        return;
    }
    begin_value(json, key);
    write_string(json->out, value);
}

void json_end_line(struct json *json)
{
    putc_unlocked('\n', json->out);
    json->needs_comma = false;
}
