/* Turns NVTX ranges into scopes. Any thread. */
#pragma once

enum nvtx_state {
    NVTX_FOREIGN, /* another tool owns it */
    NVTX_READY,
    NVTX_ATTACHED, /* some module has used it */
};

extern _Atomic(enum nvtx_state) nvtx_state;
