/* One process exports a block and a VMM handle, and a second one imports them. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/scenarios/driver/scenario.h"

#define BLOCK_BYTES (24 * MIB)
#define HANDLE_BYTES (4 * PAGE)
enum { HANDLE_DESCRIPTOR = 100 };

static void require(bool condition, const char *task)
{
    if (!condition) {
        perror(task);
        exit(EXIT_FAILURE);
    }
}

/* The importer reads the IPC handle from its stdin, and its book is not wanted. */
static void run_importer(const CUipcMemHandle *block, int descriptor)
{
    int ends[2], status;
    require(pipe(ends) == 0 && write(ends[1], block, sizeof *block) == sizeof *block, "pipe");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, descriptor, HANDLE_DESCRIPTOR);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    char *arguments[] = {program_arguments[0], program_arguments[1], "ipc_importer", NULL};
    pid_t child;
    require(posix_spawn(&child, "/proc/self/exe", &actions, NULL, arguments, environ) == 0,
            "spawn");
    require(waitpid(child, &status, 0) == child && status == 0, "the importer");
}

void scenario_ipc(void)
{
    SITE();
    CUipcMemHandle block;
    OK(cu.IpcGetMemHandle(&block, hold_plain(0, BLOCK_BYTES).address));
    CUmemAllocationProp properties = physical_properties(0);
    properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
    CUmemGenericAllocationHandle handle;
    int descriptor;
    OK(cu.MemCreate(&handle, HANDLE_BYTES, &properties, 0));
    book_add(0, HANDLE_BYTES);
    OK(cu.MemExportToShareableHandle(&descriptor, handle, properties.requestedHandleTypes, 0));
    run_importer(&block, descriptor);
    book_note("imported_peak_bytes", BLOCK_BYTES + HANDLE_BYTES);
    book_note("imported_bytes", BLOCK_BYTES);
    book_note("importer_own_bytes", MIB);
}

/* Opens the block twice and closes it once, so it is still open at the end. */
void scenario_ipc_importer(void)
{
    SITE();
    hold_plain(0, MIB);
    CUipcMemHandle block;
    CUdeviceptr address, range;
    require(read(STDIN_FILENO, &block, sizeof block) == sizeof block, "read");
    for (int i = 0; i < 2; i++)
        OK(cu.IpcOpenMemHandle(&address, block, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    OK(cu.IpcCloseMemHandle(address));
    OK(cu.MemsetD8(address, 1, 4096));

    CUmemGenericAllocationHandle handle;
    OK(cu.MemImportFromShareableHandle(&handle, (void *)HANDLE_DESCRIPTOR,
                                       CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
    OK(cu.MemAddressReserve(&range, HANDLE_BYTES, 0, 0, 0));
    OK(cu.MemMap(range, HANDLE_BYTES, 0, handle, 0));
    OK(cu.MemRelease(handle));
    OK(cu.MemUnmap(range, HANDLE_BYTES));
}
