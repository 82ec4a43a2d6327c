/* resident WAY...: makes memory resident in each way, says "ready", and waits for its input to end.
 * Each way is the function that allocates. */
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/system.h"

#define MIB ((size_t)1 << 20)
#define WAY static __attribute__((noinline)) void
#define WRITABLE (PROT_READ | PROT_WRITE)

enum { SEGMENTS = 64 };
enum { SMALL_COUNT = 1 << 20, SMALL_BYTES = 64, WORKERS = 3, PIECES = 4000, PIECE_BYTES = 40000 };

static char *large, *small[SMALL_COUNT], table[48 * MIB];
static volatile char sink;
static int worker;

static char *touched(void *start, size_t bytes)
{
    if (!start || start == MAP_FAILED)
        abort();
    return memset(start, 1, bytes);
}

static void read_pages(const char *start, size_t bytes)
{
    for (size_t i = 0; i < bytes; i += 4096)
        sink = start[i];
}

static void wait_for_input(void)
{
    while (read(STDIN_FILENO, &(char){0}, 1) > 0) {
    }
}

WAY large_block(void)
{
    large = touched(malloc(128 * MIB), 128 * MIB);
}

WAY small_blocks(void)
{
    for (int i = 0; i < SMALL_COUNT; i++)
        small[i] = touched(malloc(SMALL_BYTES), SMALL_BYTES);
}

WAY untouched(void)
{
    static char *scratch;
    touched(scratch = calloc(4096, MIB), 1);
}

WAY only_read(void)
{
    static char *zeros;
    read_pages(zeros = calloc(256, MIB), 256 * MIB);
}

WAY quarter_mapping(void)
{
    touched(mmap(NULL, 256 * MIB, WRITABLE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 64 * MIB);
}

WAY dropped_mapping(void)
{
    char *start = mmap(NULL, 16 * MIB, WRITABLE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(touched(start, 16 * MIB), 16 * MIB, MADV_DONTNEED);
}

WAY unseen_mapping(void)
{
    touched((void *)SYS(mmap, NULL, 64 * MIB, WRITABLE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
            64 * MIB);
}

WAY static_table(void)
{
    touched(table, sizeof table);
}

static void *use_stack(void *barrier)
{
    char frame[4 * MIB];
    sink = *touched(frame, sizeof frame);
    pthread_barrier_wait(barrier);
    pause();
    return NULL;
}

WAY thread_stacks(void)
{
    enum { THREADS = 8 };
    static pthread_barrier_t barrier;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 8 * MIB);
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&(pthread_t){0}, &attributes, use_stack, &barrier);
    pthread_barrier_wait(&barrier);
}

static int sized(int file, size_t bytes)
{
    if (ftruncate(file, (off_t)bytes) != 0)
        abort();
    return file;
}

WAY memory_file(void)
{
    large = touched(
        mmap(NULL, 128 * MIB, WRITABLE, MAP_SHARED, sized(memfd_create("data", 0), 128 * MIB), 0),
        128 * MIB);
}

WAY named_segment(void)
{
    int file = sized(open("/dev/shm", O_RDWR | O_TMPFILE, 0600), 16 * MIB);
    touched(mmap(NULL, 16 * MIB, WRITABLE, MAP_SHARED, file, 0), 16 * MIB);
}

/* The first is detached, after it has been cut in two. */
WAY system_v(void)
{
    for (int i = 0; i < 2; i++) {
        int id = shmget(IPC_PRIVATE, 8 * MIB, 0600);
        char *start = touched(shmat(id, NULL, 0), 8 * MIB);
        shmctl(id, IPC_RMID, NULL);
        if (shmdt(start + MIB) == 0 || (i == 0 && (munmap(start + MIB, MIB) || shmdt(start))))
            abort();
    }
}

/* The file "data" must be in the working directory. */
WAY mapped_file(void)
{
    int file = open("data", O_RDONLY);
    size_t bytes = lseek(file, 0, SEEK_END);
    read_pages(mmap(NULL, bytes, PROT_READ, MAP_SHARED, file, 0), bytes);
}

WAY through_syscall(void)
{
    for (int i = 0; i < 3; i++) {
        char *start =
            (char *)syscall(SYS_mmap, NULL, 32 * MIB, WRITABLE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        touched(start, 1);
        if (i)
            syscall(SYS_munmap, start, 32 * MIB);
    }
}

static void *leave_holes(void *unused)
{
    static char *pieces[PIECES];
    for (int i = 0; i < PIECES; i++) {
        pieces[i] = touched(malloc(PIECE_BYTES), PIECE_BYTES);
        small[i] = malloc(SMALL_BYTES);
    }
    for (int i = 0; i < PIECES; i++)
        free(pieces[i]);
    return unused;
}

WAY holes(void)
{
    leave_holes(NULL);
}

WAY holes_in_a_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, leave_holes, NULL);
    pthread_join(thread, NULL);
}

WAY trim(void)
{
    malloc_trim(0);
}

WAY rest(void)
{
    usleep(1300000);
}

WAY spike(void)
{
    free(touched(malloc(96 * MIB), 96 * MIB));
}

WAY grow_for_ever(void)
{
    for (;; usleep(20000))
        touched(malloc(4 * MIB), 4 * MIB);
}

WAY in_a_child_grow_for_ever(void)
{
    if (fork() == 0)
        grow_for_ever();
    wait(NULL);
}

WAY kill_self(void)
{
    SYS(kill, getpid(), SIGKILL);
}

static void start_workers(void (*work)(void))
{
    int done[2];
    if (pipe(done) != 0)
        abort();
    for (worker = 0; worker < WORKERS; worker++) {
        if (fork() == 0) {
            work();
            close(done[1]);
            wait_for_input();
            _exit(0);
        }
    }
    close(done[1]);
    sink = (char)read(done[0], &(char){0}, 1);
}

static void write_half(void)
{
    if (large)
        touched(large, 64 * MIB);
    for (int i = 0; i < SMALL_COUNT && small[i]; i++)
        *small[i] = 2;
}

static void read_all(void)
{
    read_pages(large, 128 * MIB);
}

WAY writers(void)
{
    start_workers(write_half);
}

WAY readers(void)
{
    start_workers(read_all);
}

WAY file_readers(void)
{
    start_workers(mapped_file);
}

WAY allocators(void)
{
    start_workers(large_block);
}

WAY parent_frees(void)
{
    if (fork() == 0) {
        /* Faults that are no copies. */
        for (int i = 0; i < 64; i++)
            munmap(
                touched(mmap(NULL, 2 * MIB, WRITABLE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 2 * MIB),
                2 * MIB);
        wait_for_input();
        _exit(0);
    }
    free(large);
}

static void fill_own_part(void)
{
    touched(large + 40 * MIB * worker, 40 * MIB);
}

WAY shared_parts(void)
{
    size_t bytes = 40 * MIB * WORKERS;
    large = mmap(NULL, bytes, WRITABLE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    start_workers(fill_own_part);
}

static void read_own_segments(void)
{
    for (int i = worker; i < SEGMENTS; i += WORKERS)
        read_pages(small[i], 2 * MIB);
}

WAY many_segments(void)
{
    for (int i = 0; i < SEGMENTS; i++)
        small[i] =
            touched(mmap(NULL, 2 * MIB, WRITABLE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 2 * MIB);
    start_workers(read_own_segments);
}

WAY sparse_blocks(void)
{
    for (int i = 0; i < PIECES; i++)
        small[i] = malloc(PIECE_BYTES);
}

WAY unmapped_file(void)
{
    for (int file = memfd_create("data", 0); write(file, table, 2 * MIB) > 0;)
        usleep(30000);
}

WAY idle_child_killed(void)
{
    pid_t child = fork();
    if (child == 0) {
        large_block();
        static_table();
        pause();
    }
    sleep(2);
    kill(child, SIGKILL);
    wait(NULL);
}

int main(int count, char **arguments)
{
#define ROW(name) {#name, name}
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {
        ROW(large_block),
        ROW(small_blocks),
        ROW(untouched),
        ROW(only_read),
        ROW(quarter_mapping),
        ROW(dropped_mapping),
        ROW(unseen_mapping),
        ROW(static_table),
        ROW(thread_stacks),
        ROW(memory_file),
        ROW(named_segment),
        ROW(system_v),
        ROW(mapped_file),
        ROW(through_syscall),
        ROW(holes),
        ROW(holes_in_a_thread),
        ROW(trim),
        ROW(rest),
        ROW(spike),
        ROW(grow_for_ever),
        ROW(in_a_child_grow_for_ever),
        ROW(kill_self),
        ROW(writers),
        ROW(readers),
        ROW(file_readers),
        ROW(allocators),
        ROW(parent_frees),
        ROW(shared_parts),
        ROW(many_segments),
        ROW(sparse_blocks),
        ROW(unmapped_file),
        ROW(idle_child_killed),
    };
    for (int i = 1; i < count; i++) {
        size_t way = 0;
        while (strcmp(ways[way].name, arguments[i]) != 0)
            if (++way == sizeof ways / sizeof *ways)
                abort();
        ways[way].run();
    }
    puts("ready");
    fflush(stdout);
    wait_for_input();
    while (wait(NULL) > 0) {
    }
}
