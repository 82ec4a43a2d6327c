/* What the view concludes about a process, its GPUs and its running out of memory. */
#include "report/view/devices.h"
#include "report/view/remarks.h"
#include "tests/unit/report/fixture.h"

static const struct filters no_filters;

START_TEST(an_out_of_memory_is_put_down_to_its_cause)
{
    /* In MiB. The cache's unused part is reserved less live. */
    static const struct {
        const char *pool;
        int64_t requested, live, reserved, free, gap;
        const char *begins;
    } cases[] = {
        {"torch", 100, 900, 1000, 120, 10, "The GPU had room"},
        {"torch", 100, 900, 1000, 119, 100, "That gap was large enough"},
        {"torch", 100, 900, 990, 10, 99, "Fragmentation: its cache had 90.0 MiB unused"},
        {"torch", 100, 900, 989, 10, 50, "Not fragmentation: its unused cache, 89.0 MiB"},
        {"arena", 100, 900, 1000, 500, 10, "Fragmentation"},
        {"arena", 100, 900, 900, 500, 0, "Not fragmentation"},
        {"arena", 100, 900, 910, -1, 0, NULL},
        {"arena", 100, 900, -1, 10, 0, NULL},
        {NULL, 100, 900, 1000, 10, 0, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        RUN(run);
        struct process *process = add_process(&run, "app");
        struct oom *oom = add_oom(process, SECOND, cases[i].pool);
        oom->requested_bytes = cases[i].requested * MIB;
        oom->live_bytes = cases[i].live * MIB;
        oom->reserved_bytes = cases[i].reserved < 0 ? UNKNOWN : cases[i].reserved * MIB;
        oom->free_bytes = cases[i].free < 0 ? UNKNOWN : cases[i].free * MIB;
        oom->largest_gap_bytes = cases[i].gap * MIB;
        SCOPED struct remarks remarks =
            subject_remarks((struct subject){ABOUT_OOM, &no_filters, process, .oom = oom});
        ck_assert_uint_eq(remarks.count, cases[i].begins != NULL);
        if (cases[i].begins)
            ck_assert_ptr_eq(strstr(remarks.items->text, cases[i].begins), remarks.items->text);
    }
}
END_TEST

START_TEST(a_healthy_process_and_device_have_no_remarks)
{
    RUN(run);
    struct process *process = add_process(&run, "app");
    add_site(add_space(process, "device:0"), "f", MIB, 0);
    SCOPED struct remarks notes = run_notes(process, &no_filters);
    ck_assert_uint_eq(notes.count, 0);
    struct subject subject = {ABOUT_DEVICE, &no_filters, process, .device = process->devices.items};
    SCOPED struct remarks healthy = subject_remarks(subject);
    ck_assert_uint_eq(healthy.count, 0);

    process->devices.items->limit_bytes = 5 * MIB;
    process->devices.items->unexplained_growth_bytes = 3 * MIB;
    SCOPED struct remarks remarks = subject_remarks(subject);
    ck_assert_uint_eq(remarks.count, 2);
    ck_assert(strstr(remarks.items[0].text, "only 5.0 MiB") && !remarks.items[0].is_alarming);
    ck_assert(strstr(remarks.items[1].text, "+3.0 MiB") && remarks.items[1].is_alarming);
}
END_TEST

START_TEST(notes_begin_with_the_leader_and_are_said_once)
{
    RUN(run);
    struct process *other = add_process(&run, "other"), *leader = add_process(&run, "leader");
    array_push(&other->notes, intern(&run.strings, "of the other"));
    array_push(&other->notes, intern(&run.strings, "of both"));
    array_push(&leader->notes, intern(&run.strings, "of both"));
    other->has_failed = true;
    leader->host_mode = HOST_OFF;
    SCOPED struct remarks notes = run_notes(leader, &no_filters);
    ck_assert_uint_eq(notes.count, 3);
    ck_assert(strstr(notes.items[0].text, "HOST=off"));
    ck_assert_str_eq(notes.items[1].text, "of both");
    ck_assert_str_eq(notes.items[2].text, "of the other");
}
END_TEST

START_TEST(deep_stacks_are_news_above_a_tenth_of_allocations)
{
    for (int64_t deep = 10; deep <= 11; deep++) {
        RUN(run);
        struct process *process = add_process(&run, "app");
        struct space *space = add_space(process, "host");
        struct site *whole = add_site(space, "f", 1, 1);
        whole->allocations = 100 - deep;
        add_stack(space, intern_frame(&run, NULL, whole->stack->location, STACK_AT_DEPTH), 1, 1)
            ->allocations = deep;
        SCOPED struct remarks notes = run_notes(process, &no_filters);
        ck_assert_uint_eq(notes.count, deep > 10);
        ck_assert(!notes.count || strstr(notes.items->text, "11% of allocations"));
    }
}
END_TEST

START_TEST(an_idle_context_may_be_stray_only_beside_another_gpu)
{
    RUN(run);
    struct process *process = add_process(&run, "app");
    add_space(process, "device:0");
    ck_assert(!device_was_used(process, process->devices.items));
    array_push(&process->contexts, {.device = 0});
    ck_assert(device_was_used(process, process->devices.items));
    SCOPED struct device_story alone = device_story(process, process->devices.items, &no_filters);
    ck_assert(alone.is_idle && !alone.may_be_stray);

    add_site(add_space(process, "device:1"), "f", MIB, 0);
    SCOPED struct device_story idle = device_story(process, process->devices.items, &no_filters);
    SCOPED struct device_story busy =
        device_story(process, &array_last(&process->devices), &no_filters);
    ck_assert(idle.may_be_stray && !busy.is_idle && !busy.may_be_stray);
}
END_TEST

RUN_TESTS(an_out_of_memory_is_put_down_to_its_cause, a_healthy_process_and_device_have_no_remarks,
          notes_begin_with_the_leader_and_are_said_once,
          deep_stacks_are_news_above_a_tenth_of_allocations,
          an_idle_context_may_be_stray_only_beside_another_gpu)
