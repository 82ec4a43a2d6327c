/* Every form of NVTX range, through NVIDIA's own header. */
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void use(size_t mib)
{
    free(malloc(mib << 20));
}

static void *end_range(void *range)
{
    nvtxRangeEnd(*(nvtxRangeId_t *)range);
    return NULL;
}

int main(int argc, char **argv)
{
    printf("%d\n", nvtxRangePushA("outer"));
    nvtxRangePushW(L"wide \u00e9\u20ac\U0001f600");
    use(1);
    nvtxRangePop();

    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t event = {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    event.message.registered = nvtxDomainRegisterStringA(domain, "registered");
    nvtxDomainRangePushEx(domain, &event);
    nvtxRangePop(); /* Each domain has its own stack, so this ends "outer". */
    use(2);
    nvtxDomainRangePop(nvtxDomainCreateW(L"library"));
    nvtxRangePop();

    nvtxRangeId_t range = nvtxRangeStartA("handed over");
    use(3);
    pthread_t thread;
    pthread_create(&thread, NULL, end_range, &range);
    pthread_join(thread, NULL);
    nvtxRangeEnd(range);
    nvtxRangePushA(NULL);
    nvtxRangePushEx(NULL);
    nvtxRangePop();
    nvtxRangePop();
    use(9);

    fflush(stdout);
    if (argc > 1 && *argv[1] == 'f' && fork() == 0) {
        range = nvtxDomainRangeStartEx(domain, &event);
        use(4);
        nvtxDomainRangeEnd(domain, range);
    }
    for (int i = 0; argc > 1 && (*argv[1] == 'm' || *argv[1] == 's') && i < 100000; i++) {
        char name[32];
        snprintf(name, sizeof name, "name %d", *argv[1] == 'm' ? i : 0);
        event.message.registered = nvtxDomainRegisterStringA(domain, name);
        if (i == 30000 || i == 99999) {
            range = nvtxDomainRangeStartEx(domain, &event);
            use(5);
            nvtxDomainRangeEnd(domain, range);
        }
    }
    wait(NULL);
    return 0;
}
