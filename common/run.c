#include "common/run.h"

#include "common/capture/format.h"
#include "common/run_directory.h"
#include "common/system.h"
#include "common/units.h"

#include <string.h>

struct process_identity run_own_identity(void)
{
    struct process_status status = {0};
    system_process_status(0, &status);
    return (struct process_identity){SYS(getpid), status.start_ticks};
}

/* Without /proc, as after chroot, the start is unknown. */
bool run_is_root(const struct run *run, struct process_identity identity)
{
    return identity.pid == run->root.pid &&
           (identity.start_ticks == run->root.start_ticks || !identity.start_ticks);
}

int run_rank(char *const *environment)
{
    static const char *const names[] = {RANK_VARIABLES};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = environment_get(environment, names[i]);
        uint64_t rank;
        if (value && parse_count(value, &rank) && rank <= INT_MAX)
            return (int)rank;
    }
    return NO_RANK;
}

/* The name that several roots share, if they do. A batch script's own commands have no step, and
 * are runs of their own; mpirun inside a Slurm job is told apart by its PMIx name. */
static bool add_job(char *const *environment, const struct settings *settings, struct text *id)
{
    const char *job = environment_get(environment, "SLURM_JOB_ID");
    const char *step = environment_get(environment, "SLURM_STEP_ID");
    const char *pmix = environment_get(environment, "PMIX_NAMESPACE");
    if (settings->run_id[0])
        text_add(id, settings->run_id);
    else if (job && step && (!pmix || strncmp(pmix, "slurm.", 6) == 0))
        text_format(id, "%s.%s", job, step);
    else if (pmix)
        text_add(id, pmix);
    return id->length;
}

void run_create(char *const *environment, const struct settings *settings, const char *program,
                struct run *run, struct text *messages)
{
    run->root = run_own_identity();
    run->is_supervised = false;
    struct text id = text_in(run->id, sizeof run->id);
    bool is_shared = add_job(environment, settings, &id);
    run->is_quiet = is_shared && run_rank(environment) > 0;

    TEXT_BUFFER(name, NAME_MAX);
    const char *slash = strrchr(program, '/');
    text_add(&name, "gpumemtrace.");
    add_file_name(&name, slash ? slash + 1 : program);
    text_add(&name, ".");
    if (is_shared) {
        add_file_name(&name, run->id);
    } else {
        text_add_number(&name, run->root.pid);
        add_host_name(&id);
        text_format(&id, "-%u-%x", run->root.pid, system_clock_ns(CLOCK_REALTIME) / 1000);
    }
    struct text directory = text_in(run->directory, sizeof run->directory);
    run_directory_make(environment, settings->output, name.bytes, &directory, messages);
    if (directory.length && settings->report == REPORT_STDERR)
        text_format(messages, "gpumemtrace: recording to %q\n", run->directory);
}

static uint64_t checksum_of(const char *string)
{
    return capture_crc(string, strlen(string));
}

/* 63 bits that stand for the settings which choose a run. */
static uint64_t choice_of(const struct settings *settings)
{
    return checksum_of(settings->output) << 31 ^ checksum_of(settings->run_id);
}

void run_export(const struct run *run, const struct settings *settings, struct text *variable)
{
    text_format(variable, RUN_VARIABLE "=%u:%u:%d:%d:%u:%u:%s%s", run->root.pid,
                run->root.start_ticks, run->is_supervised, run->is_quiet, choice_of(settings),
                (uint64_t)strlen(run->id), run->id, run->directory);
}

bool run_inherit(char *const *environment, const struct settings *settings, struct run *run)
{
    enum { PID, START_TICKS, SUPERVISED, QUIET, CHOICE, ID_LENGTH, FIELDS };
    uint64_t fields[FIELDS];
    const char *next = environment_get(environment, RUN_VARIABLE);
    for (int field = 0; field < FIELDS; field++) {
        const char *colon = next ? strchr(next, ':') : NULL;
        if (!colon)
            return false;
        TEXT_BUFFER(number, 24);
        text_add_bytes(&number, next, colon - next);
        if (!parse_count(number.bytes, &fields[field]))
            return false;
        next = colon + 1;
    }
    if (fields[CHOICE] != choice_of(settings) || fields[ID_LENGTH] > strlen(next))
        return false;

    run->root = (struct process_identity){fields[PID], fields[START_TICKS]};
    run->is_supervised = fields[SUPERVISED];
    run->is_quiet = fields[QUIET];
    struct text id = text_in(run->id, sizeof run->id);
    struct text directory = text_in(run->directory, sizeof run->directory);
    text_add_bytes(&id, next, fields[ID_LENGTH]);
    text_add(&directory, next + fields[ID_LENGTH]);
    return true;
}

void run_capture_stem(const char *directory, struct text *stem)
{
    text_format(stem, "%s/", directory);
    add_host_name(stem);
    text_format(stem, ".%u", (uint64_t)SYS(getpid));
}
