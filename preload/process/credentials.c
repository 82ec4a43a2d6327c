#include "preload/process/credentials.h"

#include "collector/base/pages.h"
#include "common/system.h"
#include "preload/loader/symbols.h"
#include "preload/runtime/life.h"
#include "preload/runtime/recorder.h"
#include "preload/runtime/service.h"

#include <grp.h>
#include <string.h>
#include <unistd.h>

/* Real, effective and saved ids, then the supplementary groups. */
struct credentials {
    uid_t users[3];
    gid_t groups[3];
    int count;
    gid_t supplementary[NGROUPS_MAX];
};

struct adoption {
    struct credentials wanted, found;
    bool has_failed;
};

static void read_own(struct credentials *own)
{
    SYS(getresuid, &own->users[0], &own->users[1], &own->users[2]);
    SYS(getresgid, &own->groups[0], &own->groups[1], &own->groups[2]);
    own->count = (int)SYS(getgroups, NGROUPS_MAX, own->supplementary);
}

static bool has_wanted(struct adoption *adoption)
{
    read_own(&adoption->found);
    size_t bytes = offsetof(struct credentials, supplementary);
    bytes += adoption->wanted.count > 0 ? adoption->wanted.count * sizeof(gid_t) : 0;
    return memcmp(&adoption->found, &adoption->wanted, bytes) == 0;
}

static void adopt(void *argument)
{
    struct adoption *adoption = *(struct adoption **)argument;
    const struct credentials *wanted = &adoption->wanted;
    if (has_wanted(adoption))
        return;
    SYS(setgroups, wanted->count, wanted->supplementary);
    SYS(setresgid, wanted->groups[0], wanted->groups[1], wanted->groups[2]);
    SYS(setresuid, wanted->users[0], wanted->users[1], wanted->users[2]);
    adoption->has_failed = !has_wanted(adoption);
}

bool credentials_prepare(void)
{
    if (!process_is_ours())
        return false;
    recorder_hold_capture();
    return true;
}

/* A new thread has the caller's credentials for certain, but has lost the open capture. */
static void replace_thread(void)
{
    service_pause();
    service_resume();
}

void credentials_follow(void)
{
    struct adoption *adoption = pages_map(sizeof *adoption, PAGES_WIPED);
    if (adoption)
        read_own(&adoption->wanted);
    /* A stuck thread may yet read the pages, so it keeps them. */
    bool is_done = adoption && service_call_thread(adopt, &adoption, sizeof(struct adoption *));
    if (!is_done || adoption->has_failed)
        replace_thread();
    if (is_done)
        pages_unmap(adoption, sizeof *adoption);
}

#define CHANGING_HOOK(name, parameters, ...)  \
    EXPORT int name parameters                \
    {                                         \
        bool is_ours = credentials_prepare(); \
        int result = REAL(name)(__VA_ARGS__); \
        if (is_ours && result == 0)           \
            credentials_follow();             \
        return result;                        \
    }

CHANGING_HOOK(setuid, (uid_t user), user)
CHANGING_HOOK(setgid, (gid_t group), group)
CHANGING_HOOK(seteuid, (uid_t user), user)
CHANGING_HOOK(setegid, (gid_t group), group)
CHANGING_HOOK(setreuid, (uid_t real, uid_t effective), real, effective)
CHANGING_HOOK(setregid, (gid_t real, gid_t effective), real, effective)
CHANGING_HOOK(setresuid, (uid_t real, uid_t effective, uid_t saved), real, effective, saved)
CHANGING_HOOK(setresgid, (gid_t real, gid_t effective, gid_t saved), real, effective, saved)
CHANGING_HOOK(setgroups, (size_t count, const gid_t *groups), count, groups)
CHANGING_HOOK(initgroups, (const char *user, gid_t group), user, group)
