/* What users type: sizes, times, spaces and variables. */
#include "common/capture/format.h"
#include "common/settings.h"
#include "common/space_kind.h"
#include "common/text.h"
#include "common/units.h"
#include "tests/unit/unit.h"

#include <string.h>

#define REFUSED UINT64_MAX

struct example {
    const char *text;
    uint64_t value;
};

static void check_examples(bool (*parse)(const char *, uint64_t *), const struct example *examples)
{
    for (uint64_t value; examples->text; examples++) {
        if (!parse(examples->text, &value))
            value = REFUSED;
        ck_assert_msg(value == examples->value, "\"%s\" gave %lu", examples->text, value);
    }
}

START_TEST(sizes)
{
    static const struct example examples[] = {{"1048576", 1048576},
                                              {"512k", 524288},
                                              {" 1.5 GiB ", 1610612736},
                                              {"2GB", 2000000000},
                                              {"2gb", 2000000000},
                                              {"4Gi", 4294967296},
                                              {".5M", 524288},
                                              {"10 B", 10},
                                              {"0", 0},
                                              {"", REFUSED},
                                              {"-1", REFUSED},
                                              {"1.5", REFUSED},
                                              {"1,5G", REFUSED},
                                              {"1e3", REFUSED},
                                              {"5 bananas", REFUSED},
                                              {"1 2", REFUSED},
                                              {"GiB", REFUSED},
                                              {"8192P", REFUSED},
                                              {"99999999999999999999", REFUSED},
                                              {0}};
    check_examples(parse_size, examples);
}
END_TEST

START_TEST(times)
{
    const uint64_t second = 1000000000;
    const struct example examples[] = {{"90", 90 * second},
                                       {"90S", 90 * second},
                                       {"5m", 300 * second},
                                       {"1h30m", 5400 * second},
                                       {"1.5 s", 1500000000},
                                       {"250ms", 250000000},
                                       {"3m 12s", 192 * second},
                                       {"1h30", REFUSED},
                                       {"30m1h", REFUSED},
                                       {"", REFUSED},
                                       {"1:30", REFUSED},
                                       {"999999999h", REFUSED},
                                       {0}};
    check_examples(parse_time, examples);
}
END_TEST

START_TEST(spaces)
{
    struct space_pattern pattern;
    ck_assert(space_pattern_parse("Device:1", &pattern));
    ck_assert(space_pattern_matches(&pattern, KIND_DEVICE, 1, NULL));
    ck_assert(!space_pattern_matches(&pattern, KIND_DEVICE, 0, NULL));
    ck_assert(space_pattern_parse("pool:a:b", &pattern));
    ck_assert(space_pattern_matches(&pattern, KIND_POOL, 3, "a:b"));
    ck_assert(!space_pattern_matches(&pattern, KIND_POOL, 3, "a"));
    const char *refused[] = {"", "gpu", "host:0", "device:", "device:-1", "device:x", "pool:"};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        ck_assert_msg(!space_pattern_parse(refused[i], &pattern), "%s", refused[i]);
}
END_TEST

START_TEST(variables_are_read_loosely)
{
    char *environment[] = {"GPUMEMTRACE_HOST= Sampled\r",
                           "GPUMEMTRACE_REPORT=no",
                           "GPUMEMTRACE_VALIDATE=TRUE",
                           "GPUMEMTRACE_DEPTH=",
                           "GPUMEMTRACE_OUTPUT= a b ",
                           "GPUMEMTRACE=other",
                           NULL};
    static struct settings settings;
    TEXT_BUFFER(warnings, 1024);
    settings_read(environment, &settings, &warnings);
    ck_assert_str_eq(warnings.bytes, "");
    ck_assert(settings.host == HOST_SAMPLED && settings.report == REPORT_OFF && settings.validate);
    ck_assert(settings.depth == 128 && settings.sample == 512 << 10);
    ck_assert_str_eq(settings.output, "a b");
}
END_TEST

START_TEST(bad_variables_warn_and_keep_the_default)
{
    char *environment[] = {"GPUMEMTRACE_DEPTH=1025", "GPUMEMTRACE_KERNELS=on\x1b",
                           "GPUMEMTRACE_DEPT=secret", NULL};
    static struct settings settings;
    TEXT_BUFFER(warnings, 1024);
    settings_read(environment, &settings, &warnings);
    ck_assert(settings.depth == 128 && settings.kernels == KERNELS_COUNT);
    ck_assert(strstr(warnings.bytes, "GPUMEMTRACE_DEPTH=1025 is not valid (allowed: 0 to 1024)"));
    ck_assert(strstr(warnings.bytes, "=on\\x1b is not valid (allowed: count, timed)"));
    ck_assert(strstr(warnings.bytes, "GPUMEMTRACE_DEPT is not a setting (allowed: OUTPUT, "));
    ck_assert(!strstr(warnings.bytes, "secret"));
}
END_TEST

START_TEST(sizes_are_printed_rounded_and_text_is_cut)
{
    TEXT_BUFFER(text, 44);
    text_format(&text, "%b %b %b %b %d", (int64_t)1023, (int64_t)-1536, (int64_t)1048575, INT64_MAX,
                -7);
    ck_assert_str_eq(text.bytes, "1023 B -1.5 KiB 1.0 MiB 8.0 EiB -7");
    text_add(&text, "0123456789");
    ck_assert(text.is_cut && strlen(text.bytes) == 43);
}
END_TEST

RUN_TESTS(sizes, times, spaces, variables_are_read_loosely, bad_variables_warn_and_keep_the_default,
          sizes_are_printed_rounded_and_text_is_cut)
