#include "preload/runtime/describe.h"

#include "collector/inlet/order.h"
#include "common/run_directory.h"
#include "preload/runtime/life.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { MAX_COMMAND_BYTES = 128 << 10 };

static struct capture_process process;

static struct capture_text as_field(struct text text)
{
    return (struct capture_text){text.bytes, text.length};
}

void describe_image(char *const *arguments)
{
    static char command_storage[MAX_COMMAND_BYTES], settings_storage[3 * SETTING_MAX_TEXT];
    static char boot_id[40];

    /* A copy, because programs overwrite their arguments to change their name in ps. */
    struct text command = text_in(command_storage, sizeof command_storage);
    for (; *arguments; arguments++)
        text_add_bytes(&command, *arguments, strlen(*arguments) + 1);
    command.length += command.is_cut;

    struct text values = text_in(settings_storage, sizeof settings_storage);
    for (const struct setting *setting = setting_table; setting->name; setting++) {
        text_format(&values, "%s=", setting->name);
        setting_format(setting, &settings, &values);
        text_add_bytes(&values, "", 1);
    }
    system_read_file("/proc/sys/kernel/random/boot_id", boot_id, sizeof boot_id);

    process = (struct capture_process){
        .run_id = {run.id, strlen(run.id)},
        .boot_id = {boot_id, strcspn(boot_id, "\n")},
        .command = as_field(command),
        .settings = as_field(values),
        .host_mode = settings.host,
        .sample_bytes = settings.sample,
        .events_mode = settings.events,
        .depth = settings.depth,
    };
}

const struct capture_process *describe_process(char *const *environment, bool is_fork)
{
    static char host_storage[128];
    struct text host = text_in(host_storage, sizeof host_storage);
    add_host_name(&host);
    struct stat pid_namespace = {0};
    SYS(newfstatat, AT_FDCWD, "/proc/self/ns/pid", &pid_namespace, 0);
    struct process_identity identity = run_own_identity();
    int rank = run_rank(environment);

    process.host = as_field(host);
    /* By now a forked child's parent may have gone, and getppid would name its heir. */
    process.parent_pid = is_fork ? process.pid : SYS(getppid);
    process.pid = identity.pid;
    process.pid_namespace = pid_namespace.st_ino;
    process.start_ticks = identity.start_ticks;
    process.rank = rank == NO_RANK ? CAPTURE_UNKNOWN : rank;
    process.is_root = !is_fork && run_is_root(&run, identity);
    process.is_fork = is_fork;
    process.start_monotonic_ns = order_start_ns();
    process.start_realtime_ns =
        system_clock_ns(CLOCK_REALTIME) - (order_clock_ns() - order_start_ns());
    return &process;
}
