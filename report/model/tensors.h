/* The model of PyTorch's tensors and their holders; see tensor_records.h. Part of model.h. */
#pragma once

#include "common/capture/format.h"
#include "report/base/memory.h"

struct holding {
    int64_t bytes, blocks;
};

/* Tensors that are alike. */
struct tensor {
    const char *layer, *shape, *dtype; /* each may be NULL; a root module's layer is "" */
    size_t site;
    uint8_t found_as; /* the category that a census gave, or TAG_NONE */
    enum tensor_evidence evidence;
    struct holding held;
};

struct tensor_table {
    int64_t space, mark, time_ns, bytes;
    bool has_had_census;
    ARRAY(struct tensor) rows;
};

struct holder {
    enum holder_kind kind;
    const char *path;
    const char *type, *place; /* may be NULL */
    size_t stem_bytes;        /* of the path, up to its largest container; it may be past the end */
    struct holding held;
    ARRAY(struct capture_holder_site) sites; /* each names a site that exists */
};

struct holder_search {
    int64_t time_ns, bytes;
    enum search_reason reason;
    unsigned gaps;
    ARRAY(struct holder) holders; /* largest first */
};

void holder_search_deinit(struct holder_search *search);
