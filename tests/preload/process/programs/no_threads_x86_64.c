/* Starts again under a filter that refuses threads, and then allocates. */
#include "common.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <sys/prctl.h>

int main(int argc, char **argv)
{
    if (argc > 1) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, churn_for_ever, NULL) != 0);
        churn(LONG_CHURN);
        hold(111);
        return 0;
    }
    enum { CLONE3 = 435 };
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, CLONE3, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_clone, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JSET, CLONE_THREAD, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    return execl(argv[0], argv[0], "filtered", NULL);
}
