#include "preload/arch/x86_64/instructions.h"

#include "collector/base/pages.h"

#include <string.h>

/* The length of `call *operand` from its opcode on, given the two bytes after the opcode. */
static size_t indirect_call_length(uint8_t modrm, uint8_t sib)
{
    unsigned mode = modrm >> 6, base = modrm & 7;
    if (mode == 3)
        return 2;
    bool has_sib = base == 4;
    bool is_absolute = mode == 0 && (has_sib ? sib & 7 : base) == 5;
    return 2 + has_sib + (mode == 2 || is_absolute ? 4 : mode);
}

bool follows_call(uintptr_t pc)
{
    enum { DIRECT = 0xe8, DIRECT_LENGTH = 5, INDIRECT = 0xff, INDIRECT_CALL = 2, LONGEST = 7 };
    size_t available = LONGEST;
    if (!range_is_readable(pc - LONGEST, LONGEST)) {
        available = pc % page_bytes();
        if (available >= LONGEST || !page_is_readable(page_of(pc)))
            return false;
    }
    for (size_t length = 2; length <= available; length++) {
        const uint8_t *code = (const uint8_t *)(pc - length);
        if (code[0] == DIRECT && length == DIRECT_LENGTH)
            return true;
        if (code[0] == INDIRECT && (code[1] >> 3 & 7) == INDIRECT_CALL &&
            indirect_call_length(code[1], length > 2 ? code[2] : 0) == length)
            return true;
    }
    return false;
}

uintptr_t conditional_jump_target(const uint8_t code[LONGEST_JUMP_BYTES])
{
    int32_t distance;
    memcpy(&distance, code + 2, sizeof distance);
    bool is_jump = code[0] == 0x0f && code[1] >> 4 == 8;
    return is_jump ? (uintptr_t)code + LONGEST_JUMP_BYTES + distance : 0;
}
