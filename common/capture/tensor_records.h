/* The records of PyTorch's tensors and of what holds them; see records.h for the notation. They may
 * come before the spaces and sites that they name. */
#pragma once

// clang-format off
#define TENSOR_RECORDS(X) \
    X(49, LAYER, layer) \
    X(50, TENSOR_TABLE, tensor_table) \
    X(51, TENSOR, tensor) \
    X(52, TENSOR_SITE, tensor_site) \
    X(53, OOM_TENSOR, oom_tensor) \
    X(54, SEARCH, search) \
    X(55, HOLDER, holder) \
    X(56, HOLDER_SITE, holder_site)

/* Key: id, counted from 1. A module's name, as named_modules() gives it. */
#define LAYER_FIELDS(INT, TEXT) \
    INT(id) \
    TEXT(name)

/* Key: space, mark. Begins the list of a pool's tensors at one instant, which may be older than
 * what the capture says of that mark. */
#define TENSOR_TABLE_FIELDS(INT, TEXT) \
    INT(space) \
    INT(mark)               /* enum mark_id, or BREAKDOWN_AT_END */ \
    INT(time_ns) \
    INT(censuses)           /* how many the process has had */

/* Tensors that are alike. Belongs to the tensor_table record before it. */
#define TENSOR_FIELDS(INT, TEXT) \
    INT(site) \
    INT(layer)              /* 0 for none */ \
    TEXT(shape)             /* "[8, 512]"; empty if unknown */ \
    INT(dtype)              /* c10::ScalarType, or UNKNOWN_DTYPE */ \
    INT(category)           /* enum site_tag, as a census found it; else TAG_NONE */ \
    INT(evidence)           /* enum tensor_evidence */ \
    INT(bytes) \
    INT(blocks)

/* Key: space, site. What a census last found one of a site's blocks to be. */
#define TENSOR_SITE_FIELDS(INT, TEXT) \
    INT(space) \
    INT(site) \
    INT(category)

/* The tensor that was asked for. Belongs to the oom record before it. */
#define OOM_TENSOR_FIELDS(INT, TEXT) \
    TEXT(shape) \
    INT(dtype)

/* Key: slot. Begins the result of one search for holders, which add up to all tensors then. */
#define SEARCH_FIELDS(INT, TEXT) \
    INT(slot) \
    INT(time_ns) \
    INT(reason)             /* enum search_reason */ \
    INT(gaps)               /* enum search_gap */

/* Belongs to the search record before it. */
#define HOLDER_FIELDS(INT, TEXT) \
    INT(kind)               /* enum holder_kind */ \
    TEXT(path) \
    TEXT(type)              /* of the object that gathers them; may be empty */ \
    TEXT(place)             /* the function or file of its variable; may be empty */ \
    INT(stem_bytes)         /* of the path, up to the object that gathers them */

/* Belongs to the holder record before it. */
#define HOLDER_SITE_FIELDS(INT, TEXT) \
    INT(space) \
    INT(site) \
    INT(bytes) \
    INT(blocks)
// clang-format on

enum { UNKNOWN_DTYPE = -1, MAX_RANK = 8 };

/* About a block in which no census found a parameter, a gradient or an optimizer's state. */
enum tensor_evidence {
    EVIDENCE_RULED_OUT, /* it was there during one */
    EVIDENCE_BRIEF,     /* it was not, and the thread that made it freed it */
    EVIDENCE_LASTING,   /* it was not, and it is still there or another thread freed it */
};

enum search_reason {
    SEARCH_AT_OOM,
    SEARCH_ON_GROWTH,
    SEARCH_ASKED,
    SEARCH_AT_EXIT,
    SEARCH_REASONS
};

enum search_gap {
    GAP_GAVE_UP = 1,   /* for lack of time or memory */
    GAP_NO_GRAPHS = 2, /* a backward pass was running, so autograd was left alone */
    GAP_DEEP_GRAPH = 4 /* a graph was too deep to follow to its end */
};

enum holder_kind {
    HOLDER_VARIABLE,
    HOLDER_GRAPH,   /* a variable, through an autograd graph */
    HOLDER_GARBAGE, /* objects that await Python's collector */
    HOLDER_NATIVE,  /* objects that no variable leads to, but that C or C++ code keeps */
    HOLDER_OTHERS,  /* the smaller paths together */
    HOLDER_UNEXPLAINED,
    HOLDER_KINDS
};
