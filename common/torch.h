/* What the library and the command agree on about PyTorch. Any thread. */
#pragma once

/* The pool that holds its tensors. */
#define TORCH_POOL "torch"
