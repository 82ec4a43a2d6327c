/* Where each CPython version keeps what a stack needs, as offsets in bytes. A test holds every row
 * against that version's headers. Any thread. */
#pragma once

#include <stdint.h>

/* The same in every supported version. */
enum {
    OBJECT_TYPE = 8,
    OBJECT_LENGTH = 16, /* of a string in characters, of bytes in bytes */
    TYPE_DEALLOC = 48,
    BYTES_CONTENT = 32,
    STRING_STATE = 32,
    STRING_WIDTH_SHIFT = 2, /* three bits of the state: bytes per character */
    STRING_IS_COMPACT = 1 << 5,
    STRING_IS_ASCII = 1 << 6,
    /* From 3.12, frames with this owner or a higher one are the interpreter's own, on the C stack.
     */
    OWNER_SHIM = 3,
    OWNER_GENERATOR = 1,
    /* From 3.14, the reference to a frame's code has flags in its low bits. */
    REFERENCE_TAGS = 3,
};

/* 0 stands for a member that the version lacks, except where the comment says otherwise. */
struct python_layout {
    uint8_t minor;
    /* The innermost frame: in the thread state, or, in 3.11 and 3.12, in its C frame. */
    uint8_t thread_frame, thread_cframe;
    uint8_t cframe_frame /* may be 0 */, cframe_previous;
    uint8_t frame_code /* may be 0 */, frame_previous, frame_position, frame_owner, frame_is_entry;
    uint8_t code_name, code_file, code_first_line, code_lines;
    uint8_t code_instructions, code_first_traceable;
    uint8_t ascii_content, string_content;
};

// clang-format off
static const struct python_layout python_layouts[] = {
    /*    thread  cframe  frame                 code                          string */
    { 9,  24,  0,  0,  0,  32, 24, 104,  0,  0,  112, 104, 40, 120,   0,   0,  48, 72},
    {10,  24, 48,  0,  8,  32, 24,  96,  0,  0,  112, 104, 40, 120,   0,   0,  48, 72},
    {11,   0, 56,  8, 16,  32, 48,  56, 69, 68,  128, 112, 72, 136, 184, 168,  48, 72},
    {12,   0, 56,  0,  8,   0,  8,  56, 70,  0,  128, 112, 68, 136, 192, 176,  40, 56},
    {13,  72,  0,  0,  0,   0,  8,  56, 70,  0,  128, 112, 68, 136, 200, 184,  40, 56},
    {14,  72,  0,  0,  0,   0,  8,  56, 74,  0,  128, 112, 68, 136, 208, 192,  40, 56},
};
// clang-format on
enum { PYTHON_LAYOUTS = sizeof python_layouts / sizeof *python_layouts };

#define PYTHON_MEMBER(type, object, offset) (*(type *)((char *)(object) + (offset)))
