// Leaves frames by a throw, a cancellation and pthread_exit, and prints from their destructors.
#include <cstdio>
#include <pthread.h>
#include <string>
#include <unistd.h>

struct Witness {
    std::string name;
    ~Witness()
    {
        puts((name + " ran its destructor").c_str());
    }
};

static void *be_cancelled(void *)
{
    Witness witness{"a cancelled thread"};
    pthread_cancel(pthread_self());
    for (;;)
        pause();
}

static void *leave_early(void *)
{
    Witness witness{"an exiting thread"};
    pthread_exit(nullptr);
}

extern "C" void *leak(size_t bytes)
{
    try {
        Witness witness{"a throwing function"};
        throw 1;
    } catch (int) {
    }
    for (auto body : {be_cancelled, leave_early}) {
        pthread_t thread;
        pthread_create(&thread, nullptr, body, nullptr);
        pthread_join(thread, nullptr);
    }
    return new char[bytes];
}
