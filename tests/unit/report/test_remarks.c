/* What the view remarks on a process and its GPUs. */
#include "report/view/devices.h"
#include "report/view/remarks.h"
#include "tests/unit/report/fixture.h"

static const struct filters no_filters;

START_TEST(a_healthy_process_and_device_have_no_remarks)
{
    RUN(run);
    struct process *process = add_process(&run, "app");
    add_site(add_space(process, "device:0"), "f", MIB, 0);
    SCOPED struct remarks notes = run_notes(process);
    ck_assert_uint_eq(notes.count, 0);
    struct subject subject = {ABOUT_DEVICE, process, .device = process->devices.items};
    SCOPED struct remarks healthy = subject_remarks(subject);
    ck_assert_uint_eq(healthy.count, 0);

    process->devices.items->limit_bytes = 5 * MIB;
    SCOPED struct remarks remarks = subject_remarks(subject);
    ck_assert_uint_eq(remarks.count, 1);
    ck_assert(strstr(remarks.items[0].text, "only 5.0 MiB") && !remarks.items[0].is_alarming);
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
    SCOPED struct remarks notes = run_notes(leader);
    ck_assert_uint_eq(notes.count, 3);
    ck_assert(strstr(notes.items[0].text, "Host memory was not tracked"));
    ck_assert_str_eq(notes.items[1].text, "of both");
    ck_assert_str_eq(notes.items[2].text, "of the other");
}
END_TEST

START_TEST(cut_stacks_are_news_above_a_tenth_of_a_peak)
{
    for (int64_t cut = 10; cut <= 11; cut++) {
        RUN(run);
        struct process *process = add_process(&run, "app");
        struct space *space = add_space(process, "host");
        const struct frame *whole = add_site(space, "f", 100 - cut, 0)->stack;
        add_stack(space, intern_frame(&run, NULL, whole->location, STACK_CUT), cut, 0);
        SCOPED struct remarks notes = run_notes(process);
        ck_assert_uint_eq(notes.count, cut > 10);
        ck_assert(!notes.count || strstr(notes.items->text, "11% of the peak of host"));
    }
}
END_TEST

START_TEST(a_gpu_with_only_a_context_was_used_and_is_idle)
{
    RUN(run);
    struct process *process = add_process(&run, "app");
    add_space(process, "device:0");
    ck_assert(!device_was_used(process, process->devices.items));
    array_push(&process->contexts, {.device = 0});
    ck_assert(device_was_used(process, process->devices.items));
    SCOPED struct device_story story = device_story(process, process->devices.items, &no_filters);
    ck_assert(story.is_idle);
}
END_TEST

RUN_TESTS(a_healthy_process_and_device_have_no_remarks,
          notes_begin_with_the_leader_and_are_said_once,
          cut_stacks_are_news_above_a_tenth_of_a_peak,
          a_gpu_with_only_a_context_was_used_and_is_idle)
