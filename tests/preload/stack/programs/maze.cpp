// Allocates along seeded random paths through every kind of frame that a compiler makes.
// Usage: maze ROUNDS [PLUGIN...]
#include <alloca.h>
#include <csetjmp>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <stdexcept>
#include <sys/time.h>
#include <thread>
#include <ucontext.h>
#include <vector>

#define FRAME static __attribute__((noinline))
#define KEEP(pointer) asm volatile("" : : "r"(pointer) : "memory")

static thread_local uint64_t state;
static thread_local bool is_on_fiber, is_in_handler;
static thread_local int inherited_depth;
static thread_local jmp_buf *jump_target;
static std::vector<const char *> plugins;

static unsigned pick(unsigned choices)
{
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % choices;
}

static void wander(int depth);

FRAME void allocate()
{
    void *block = malloc(24);
    KEEP(block);
    free(block);
}

// Equal sizes make different callers meet at one stack address, and the untouched bytes keep the
// return addresses of dead frames.
template <int Name, int Bytes> FRAME void plain(int depth)
{
    char untouched[Bytes];
    KEEP(untouched + Name);
    wander(depth);
    KEEP(untouched);
}

FRAME void variable(int depth)
{
    void *buffer = alloca(16 + 16 * pick(8));
    KEEP(buffer);
    wander(depth);
    KEEP(buffer);
}

FRAME void aligned(int depth)
{
    alignas(64) char buffer[64];
    KEEP(buffer);
    wander(depth);
    KEEP(buffer);
}

// With both, gcc keeps the frame address on the stack.
FRAME void realigned(int depth)
{
    alignas(64) char buffer[64];
    void *more = alloca(16 + 16 * pick(8));
    KEEP(buffer);
    KEEP(more);
    wander(depth);
    KEEP(buffer);
}

struct Guard {
    ~Guard()
    {
        allocate();
    }
};

FRAME void throwing(int depth)
{
    Guard guard;
    KEEP(alloca(16 + 16 * pick(64)));
    if (depth <= 0)
        throw std::runtime_error("leaving");
    throwing(depth - 1);
    KEEP(&guard);
}

FRAME void catching(int depth)
{
    try {
        throwing(pick(4));
    } catch (const std::exception &) {
        wander(depth);
    }
}

FRAME void jumping(int depth)
{
    KEEP(alloca(16 + 16 * pick(64)));
    allocate();
    if (depth > 0)
        jumping(depth - 1);
    if (jump_target)
        longjmp(*jump_target, 1);
}

FRAME void landing(int depth)
{
    jmp_buf target;
    jump_target = &target;
    if (!setjmp(target))
        jumping(pick(4));
    jump_target = nullptr;
    wander(depth);
    KEEP(&target);
}

static void continue_elsewhere()
{
    wander(inherited_depth);
    KEEP(0);
}

FRAME void signalled(int depth)
{
    if (is_in_handler || is_on_fiber)
        return allocate();
    inherited_depth = depth;
    is_in_handler = true;
    raise(pick(2) ? SIGUSR1 : SIGUSR2);
    is_in_handler = false;
}

FRAME void fiber(int depth)
{
    if (is_in_handler || is_on_fiber)
        return allocate();
    std::vector<char> stack(256 << 10);
    ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = {stack.data(), 0, stack.size()};
    inner.uc_link = &outer;
    makecontext(&inner, continue_elsewhere, 0);
    inherited_depth = depth;
    is_on_fiber = true;
    swapcontext(&outer, &inner);
    is_on_fiber = false;
}

FRAME void plugin(int depth)
{
    if (plugins.empty() || pick(4))
        return allocate();
    void *library = dlopen(plugins[pick(plugins.size())], RTLD_NOW);
    auto enter = reinterpret_cast<void (*)(void (*)(int), int)>(dlsym(library, "enter"));
    enter(wander, depth);
    dlclose(library);
}

// Allocates on the way in and out, so that the kept frames slide along a deeper stack.
FRAME void dive(int frames)
{
    if (!pick(8))
        allocate();
    if (frames > 0)
        dive(frames - 1);
    if (!pick(8))
        allocate();
    KEEP(0);
}

FRAME void deep(int)
{
    dive(pick(16) ? 4 : 400);
}

static void wander(int depth)
{
    static void (*const common[])(int) = {plain<0, 24>, plain<1, 24>, plain<2, 56>, plain<3, 600>,
                                          variable,     aligned,      realigned};
    static void (*const rare[])(int) = {catching, landing, signalled, fiber, plugin, deep};
    if (depth <= 0)
        return allocate();
    for (unsigned calls = 1 + !pick(3); calls > 0; calls--) {
        if (pick(10))
            common[pick(std::size(common))](depth - 1);
        else
            rare[pick(std::size(rare))](depth - 1);
        if (!pick(4))
            allocate();
    }
}

static volatile sig_atomic_t ticks;

FRAME uint64_t compute(int depth)
{
    alignas(16) uint64_t values[8] = {state};
    KEEP(values);
    return depth ? compute(depth - 1) + compute(depth - 1) + values[0] : abs(int(values[0]));
}

// A timer stops code that allocates nothing, at any instruction of a prologue or an epilogue.
static void interrupt_anywhere()
{
    signal(SIGALRM, [](int) {
        allocate();
        ticks = ticks + 1;
    });
    for (int tick = 1; tick <= 200; tick++) {
        itimerval once = {{0, 0}, {0, 100}};
        setitimer(ITIMER_REAL, &once, nullptr);
        while (ticks < tick)
            KEEP(compute(6));
    }
}

static void explore(int rounds, uint64_t seed)
{
    std::vector<char> signal_stack(256 << 10);
    stack_t alternate = {signal_stack.data(), 0, signal_stack.size()};
    sigaltstack(&alternate, nullptr);
    state = seed;
    while (rounds--)
        wander(pick(10));
    alternate.ss_flags = SS_DISABLE;
    sigaltstack(&alternate, nullptr);
}

int main(int argc, char **argv)
{
    int rounds = atoi(argv[1]);
    plugins.assign(argv + 2, argv + argc);
    struct sigaction action = {};
    action.sa_handler = [](int) { continue_elsewhere(); };
    sigaction(SIGUSR1, &action, nullptr);
    action.sa_flags = SA_ONSTACK;
    sigaction(SIGUSR2, &action, nullptr);

    interrupt_anywhere();
    std::thread other(explore, rounds, 2);
    explore(rounds, 1);
    other.join();
}
