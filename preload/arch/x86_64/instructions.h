/* Recognises the few machine instructions that stacks depend on. Any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { LONGEST_JUMP_BYTES = 6 };

/* Whether the bytes before an address can be a call. They need not be readable. */
bool follows_call(uintptr_t pc);
/* Where the bytes lead if they are a far conditional jump, or else 0. */
uintptr_t conditional_jump_target(const uint8_t code[LONGEST_JUMP_BYTES]);
