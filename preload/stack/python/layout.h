/* Where each CPython version keeps what a stack needs, as offsets in bytes. A test holds every row
 * against that version's headers. Any thread. */
#pragma once

#include <stdint.h>

/* A free-threaded build starts every object with this many more bytes. */
enum { FREE_THREADED = 16 };

/* The same in every supported version, once the layout's `prefix` is added. */
enum {
    OBJECT_TYPE = 8,
    OBJECT_LENGTH = 16, /* of a string in characters, of bytes in bytes */
    TYPE_NAME = 24,
    TYPE_DEALLOC = 48,
    TYPE_ALLOC = 304,
    BYTES_CONTENT = 32,
    STRING_STATE = 32,
};

enum {
    /* A string's state, from the layout's `string_shift`. */
    STRING_WIDTH = 7, /* bytes per character */
    STRING_IS_COMPACT = 1 << 3,
    STRING_IS_ASCII = 1 << 4,
    /* From 3.12, frames with this owner or a higher one are the interpreter's own. */
    OWNER_SHIM = 3,
    OWNER_GENERATOR = 1,
    /* From 3.14, the reference to a frame's code has flags in its low bits. */
    REFERENCE_TAGS = 3,
    /* From 3.11, a frame object points to its frame. */
    FRAME_OBJECT_FRAME = 24,
    COPIES_FIRST = 8, /* in the table that `code_copies` points to */
};

/* 0 stands for a member that the version lacks, except where the comment says otherwise. */
struct python_layout {
    uint8_t minor, prefix /* 0 or FREE_THREADED */;
    /* The innermost frame: in the thread state, or, in 3.11 and 3.12, in its C frame. */
    uint8_t thread_frame, thread_cframe;
    uint8_t cframe_frame /* may be 0 */, cframe_previous;
    uint8_t frame_code /* may be 0 */, frame_previous, frame_position, frame_owner, frame_is_entry;
    uint8_t code_name, code_file, code_first_line, code_lines;
    uint8_t code_instructions, code_first_traceable;
    /* Where each thread runs its own copy of the instructions: a frame's index in their table. */
    uint8_t frame_copy, code_copies;
    uint8_t ascii_content, string_content, string_shift;
    uint8_t frame_locals /* in words */, code_arguments;
};

// clang-format off
static const struct python_layout python_layouts[] = {
    /*        thread   cframe   frame                 code                          copies    string     locals */
    { 9,  0,  24,  0,  0,  0,  32, 24, 104,  0,  0,  112, 104, 40, 120,   0,   0,   0,   0,  48, 72, 2,  45, 16},
    {10,  0,  24, 48,  0,  8,  32, 24,  96,  0,  0,  112, 104, 40, 120,   0,   0,   0,   0,  48, 72, 2,  44, 16},
    {11,  0,   0, 56,  8, 16,  32, 48,  56, 69, 68,  128, 112, 72, 136, 184, 168,   0,   0,  48, 72, 2,   9, 56},
    {12,  0,   0, 56,  0,  8,   0,  8,  56, 70,  0,  128, 112, 68, 136, 192, 176,   0,   0,  40, 56, 2,   9, 52},
    {13,  0,  72,  0,  0,  0,   0,  8,  56, 70,  0,  128, 112, 68, 136, 200, 184,   0,   0,  40, 56, 2,   9, 52},
    {14,  0,  72,  0,  0,  0,   0,  8,  56, 74,  0,  128, 112, 68, 136, 208, 192,   0,   0,  40, 56, 2,  10, 52},
    {15,  0,  72,  0,  0,  0,   0,  8,  56, 74,  0,  128, 112, 68, 136, 208, 192,   0,   0,  40, 56, 2,  10, 52},
    {13, 16,  72,  0,  0,  0,   0,  8,  56, 70,  0,  144, 128, 84, 152, 216, 200,   0,   0,  56, 72, 2,   9, 68},
    {14, 16,  72,  0,  0,  0,   0,  8,  56, 78,  0,  144, 128, 84, 152, 232, 208,  72, 224,  56, 72, 8,  10, 68},
    {15, 16,  72,  0,  0,  0,   0,  8,  56, 78,  0,  144, 128, 84, 152, 232, 208,  72, 224,  56, 72, 8,  10, 68},
};
// clang-format on
enum { PYTHON_LAYOUTS = sizeof python_layouts / sizeof *python_layouts };

#define PYTHON_MEMBER(type, object, offset) (*(type *)((char *)(object) + (offset)))
