#include "preload/tensors/holders.h"

#include "collector/frames/memo.h"
#include "preload/tensors/paths.h"
#include "preload/tensors/roots.h"

/* When each stage must end. The rest of the two seconds is for letting go of the objects. */
enum { COUNTED_NS = 700000000, REACHED_NS = 1300000000, NAMED_NS = 1600000000 };
enum { MOST_NAMES = 10000 };

struct findings {
    VECTOR(struct holder_name) names;
    VECTOR(struct holder_claim) claims;
    struct map holders, addresses;
};

static uint64_t hash_text(uint64_t hash, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = memo_mix(hash, (uint8_t)text[i]);
    return memo_mix(hash, length);
}

static uint64_t holder_key(const struct holder_name *name)
{
    uint64_t key = hash_text(name->kind + 1, name->path, name->stem_bytes);
    if (name->kind >= HOLDER_GARBAGE)
        key = hash_text(key, name->type, strlen(name->type));
    return hash_text(key, name->place, strlen(name->place)) | 1;
}

/* False when there is no memory. */
static bool claim(struct findings *findings, const struct web *web, const struct node *node,
                  uint64_t address)
{
    struct holder_name name;
    path_spell(web, node, &name);
    struct map_entry *holder = findings->names.count < MOST_NAMES
                                   ? map_insert(&findings->holders, holder_key(&name))
                                   : map_find(&findings->holders, holder_key(&name));
    if (!holder || !vector_reserve(&findings->names, findings->names.count + 1) ||
        !map_insert(&findings->addresses, address))
        return false;
    if (!holder->value) {
        vector_push(&findings->names, name);
        holder->value = findings->names.count;
    }
    path_keep_common(findings->names.items[holder->value - 1].path, name.path);
    return vector_push(&findings->claims, (struct holder_claim){address, holder->value - 1});
}

/* Returns whether the stage before had to give up. */
static bool begin_stage(struct web *web, uint64_t deadline_ns)
{
    bool has_given_up = web->has_given_up;
    web->has_given_up = false;
    web->deadline_ns = deadline_ns;
    return has_given_up;
}

int holders_search(const struct inspection *inspection, object *everything,
                   enum search_reason reason, uint64_t start_ns, struct text *lines)
{
    struct web web = {.inspection = inspection, .deadline_ns = start_ns + COUNTED_NS};
    web_count_references(&web, everything);
    begin_stage(&web, start_ns + REACHED_NS);
    roots_spread(&web, reason);
    web_reach_rest(&web);
    bool has_given_up = begin_stage(&web, start_ns + NAMED_NS) || !web.is_counted;

    struct findings findings = {0};
    for (size_t i = 0; i < web.reached.count && web_may_go_on(&web); i++) {
        const struct node *node = &web.nodes.items[web.reached.items[i]];
        uint64_t address = node->class == CLASS_TENSOR ? tensor_address(node->value) : 0;
        if (address && !map_find(&findings.addresses, address))
            has_given_up |= !claim(&findings, &web, node, address);
    }
    unsigned gaps = (has_given_up || web.has_given_up ? GAP_GAVE_UP : 0) |
                    (inspection->is_in_backward ? GAP_NO_GRAPHS : 0) |
                    (web.has_deep_graph ? GAP_DEEP_GRAPH : 0);
    int result = query_add_search(
        &(struct search_result){reason, gaps, findings.names.items, findings.claims.items,
                                findings.names.count, findings.claims.count},
        lines);
    vector_deinit(&findings.names);
    vector_deinit(&findings.claims);
    map_deinit(&findings.holders);
    map_deinit(&findings.addresses);
    web_deinit(&web);
    return result;
}
