/* Our side of NVTX's range functions. Any thread. */
#pragma once

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

/* Puts them into one module's tables. */
void nvtx_install_ranges(const NvtxExportTableCallbacks *callbacks);
