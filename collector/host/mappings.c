#include "collector/host/mappings.h"

struct mapping {
    struct space *space;
    uint32_t site;
    uint64_t live_pieces, all_pieces; /* the latter includes released ones */
};

struct piece {
    struct tree_node node; /* the key is its start */
    uint64_t end;
    struct mapping *owner; /* NULL while it is not accessible */
    struct piece *next_released;
};

static void piece_destroy(struct piece *piece)
{
    if (piece->owner && !--piece->owner->all_pieces)
        heap_free(piece->owner, sizeof *piece->owner);
    heap_free(piece, sizeof *piece);
}

static void released_pieces_deinit(struct released_pieces *released)
{
    for (struct piece *piece; (piece = released->first);) {
        released->first = piece->next_released;
        piece_destroy(piece);
    }
}

static struct piece *piece_add(struct mappings *mappings, uint64_t start, uint64_t end,
                               struct mapping *owner)
{
    struct piece *piece = heap_alloc(sizeof *piece);
    *piece = (struct piece){.node.key = start, .end = end, .owner = owner};
    tree_insert(&mappings->pieces, &piece->node);
    if (owner) {
        owner->live_pieces++;
        owner->all_pieces++;
    }
    return piece;
}

static void split_at(struct mappings *mappings, uint64_t address)
{
    struct piece *piece = (struct piece *)tree_floor(&mappings->pieces, address);
    if (piece && piece->node.key < address && address < piece->end) {
        piece_add(mappings, address, piece->end, piece->owner);
        piece->end = address;
    }
}

/* The first piece that starts in the range, or NULL. */
static struct piece *first_in(const struct mappings *mappings, uint64_t start, uint64_t end)
{
    struct tree_node *node = tree_ceiling(&mappings->pieces, start);
    return node && node->key < end ? (struct piece *)node : NULL;
}

static void charge(struct mappings *mappings, enum change_type type, const struct piece *piece,
                   bool is_whole_block, uint32_t stack)
{
    struct holding amount = {piece->end - piece->node.key, is_whole_block};
    space_change(mappings->core, piece->owner->space,
                 &(struct change){type, true, piece->node.key, amount, piece->owner->site, stack});
}

static void take_out(struct mappings *mappings, struct piece *piece)
{
    tree_remove(&mappings->pieces, &piece->node);
    if (piece->owner)
        charge(mappings, CHANGE_FREE, piece, !--piece->owner->live_pieces, 0);
}

static void release_range(struct mappings *mappings, uint64_t start, uint64_t end,
                          struct released_pieces *released)
{
    split_at(mappings, start);
    split_at(mappings, end);
    for (struct piece *piece; (piece = first_in(mappings, start, end));) {
        take_out(mappings, piece);
        piece->next_released = released->first;
        released->first = piece;
    }
}

static void clear_range(struct mappings *mappings, uint64_t start, uint64_t end)
{
    struct released_pieces replaced = {0};
    release_range(mappings, start, end, &replaced);
    released_pieces_deinit(&replaced);
}

/* Joins its inaccessible neighbours, so that a range whose protection flips stays a few pieces. */
static void add_reserved(struct mappings *mappings, uint64_t start, uint64_t end)
{
    struct piece *before = (struct piece *)tree_floor(&mappings->pieces, start);
    struct piece *after = first_in(mappings, end, end + 1);
    if (before && !before->owner && before->end == start)
        start = before->node.key;
    if (after && !after->owner)
        end = after->end;
    clear_range(mappings, start, end);
    piece_add(mappings, start, end, NULL);
}

/* Adds a piece to *block, which is made on first use. */
static void add_accessible(struct mappings *mappings, uint64_t start, uint64_t end, uint32_t stack,
                           enum space_kind kind, struct mapping **block)
{
    bool is_new = !*block;
    if (is_new) {
        *block = heap_alloc(sizeof **block);
        (*block)->space = host_space_create(mappings->core, kind);
        (*block)->site = ledger_site(&(*block)->space->ledger, stack, TAG_NONE);
    }
    struct piece *piece = piece_add(mappings, start, end, *block);
    charge(mappings, CHANGE_ALLOC, piece, is_new, stack);
}

void mappings_map(struct mappings *mappings, const struct memory_action *action,
                  enum space_kind kind)
{
    uint64_t start = action->address, end = start + action->bytes;
    clear_range(mappings, start, end);
    add_accessible(mappings, start, end, action->stack, kind, &(struct mapping *){NULL});
}

void mappings_reserve(struct mappings *mappings, const struct memory_action *action)
{
    clear_range(mappings, action->address, action->address + action->bytes);
    add_reserved(mappings, action->address, action->address + action->bytes);
}

static bool is_shared(const struct piece *piece)
{
    return piece && piece->owner && piece->owner->space->kind == KIND_SHARED;
}

void mappings_protect(struct mappings *mappings, const struct memory_action *action,
                      bool is_accessible)
{
    uint64_t next = action->address, end = next + action->bytes;
    struct mapping *block = NULL;
    struct piece *piece = (struct piece *)tree_floor(&mappings->pieces, next);
    if (!piece || piece->end <= next)
        piece = first_in(mappings, next, end);
    for (; piece && next < end; piece = first_in(mappings, next, end)) {
        uint64_t start = piece->node.key > next ? piece->node.key : next;
        next = piece->end < end ? piece->end : end;
        /* Shared memory is there whether or not this process can reach it. */
        if ((piece->owner != NULL) == is_accessible || is_shared(piece))
            continue;
        clear_range(mappings, start, next);
        if (is_accessible)
            add_accessible(mappings, start, next, action->stack, KIND_MMAP, &block);
        else
            add_reserved(mappings, start, next);
    }
}

void mappings_restore(struct mappings *mappings, struct released_pieces *released)
{
    for (struct piece *piece; (piece = released->first);) {
        released->first = piece->next_released;
        clear_range(mappings, piece->node.key, piece->end);
        tree_insert(&mappings->pieces, &piece->node);
        if (piece->owner)
            charge(mappings, CHANGE_RESTORE, piece, !piece->owner->live_pieces++, 0);
    }
}

void mappings_unmap(struct mappings *mappings, const struct memory_action *action,
                    struct released_pieces *released)
{
    released_pieces_deinit(released);
    release_range(mappings, action->address, action->address + action->bytes, released);
}

void mappings_detach(struct mappings *mappings, uint64_t start, struct released_pieces *released)
{
    released_pieces_deinit(released);
    struct piece *piece = first_in(mappings, start, start + 1);
    const struct mapping *segment = is_shared(piece) ? piece->owner : NULL;
    for (; piece && segment && segment->live_pieces;
         piece = first_in(mappings, piece->end, UINT64_MAX))
        if (piece->owner == segment)
            release_range(mappings, piece->node.key, piece->end, released);
}

void mappings_remap(struct mappings *mappings, const struct memory_action *action,
                    const struct released_pieces *released)
{
    if (!released->first)
        clear_range(mappings, action->address, action->address + action->bytes);
    else if (released->first->owner)
        mappings_map(mappings, action, released->first->owner->space->kind);
    else
        mappings_reserve(mappings, action);
}

void mappings_list(const struct mappings *mappings, struct host_ranges *ranges)
{
    for (const struct piece *piece = first_in(mappings, 0, UINT64_MAX); piece;
         piece = first_in(mappings, piece->end, UINT64_MAX))
        if (piece->owner)
            vector_push(ranges, (struct host_range){piece->node.key, piece->end - piece->node.key,
                                                    piece->owner->site, piece->owner->space->kind});
}
