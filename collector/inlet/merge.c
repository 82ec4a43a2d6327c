#include "collector/inlet/merge.h"

#include "collector/inlet/lease.h"

enum { PREFETCH_EVENTS = 16, PREFETCH_SLOTS = 64 };

void merge_deinit(struct merge *merge)
{
    vector_deinit(&merge->heap);
}

static void sift_down(struct merge *merge, size_t index)
{
    struct merge_source *heap = merge->heap.items, moving = heap[index];
    for (size_t child; (child = 2 * index + 1) < merge->heap.count; index = child) {
        if (child + 1 < merge->heap.count && heap[child + 1].stamp < heap[child].stamp)
            child++;
        if (moving.stamp <= heap[child].stamp)
            break;
        heap[index] = heap[child];
    }
    heap[index] = moving;
}

static void add_source(struct merge *merge, struct ring *ring, uint64_t horizon)
{
    uint64_t next = atomic_load_explicit(&ring->tail, memory_order_relaxed);
    uint64_t end = atomic_load_explicit(&ring->head, memory_order_acquire);
    if (next == end || ring_slot(ring, next)->order > horizon)
        return;
    vector_push(&merge->heap, (struct merge_source){ring_slot(ring, next)->order, next, end, ring});
    merge->lone_ring = merge->heap.count == 1 ? ring : NULL;
    merge->lone_slots = end - next;
}

static void gather(struct merge *merge, struct ring *_Atomic *rings, uint64_t horizon)
{
    struct ring *holder = lease_last_holder();
    merge->lone_ring = NULL;
    if (holder)
        add_source(merge, holder, horizon);
    for (struct ring *ring = *rings; ring; ring = ring->next)
        if (ring != holder)
            add_source(merge, ring, horizon);
    for (size_t index = merge->heap.count / 2; index--;)
        sift_down(merge, index);
}

/* Applies the source's events up to a stamp, at least one. */
static void apply_run(struct merge *merge, struct merge_source *source, uint64_t last_stamp,
                      const struct horizon *horizon, struct collector *collector)
{
    struct ring *ring = source->ring;
    uint64_t next = source->next, end = source->end;
    collector->thread = ring->thread;
    collector->releases = &ring->releases;
    do {
        const struct memory_action *action = ring_slot(ring, next);
        if (next + PREFETCH_EVENTS < end) {
            __builtin_prefetch(ring_slot(ring, next + PREFETCH_SLOTS));
            block_table_prefetch(&collector->host.blocks,
                                 ring_slot(ring, next + PREFETCH_EVENTS)->address);
        }
        /* An event published late is older than some that were merged; time does not go back. */
        uint64_t time_ns = order_time_ns(horizon, action->order);
        collector->time_ns = time_ns > collector->time_ns ? time_ns : collector->time_ns;

        const void *payload = NULL;
        if (action->payload_bytes)
            payload = ring_read_payload(ring, next + 1, action->payload_bytes, merge->scratch);
        if (action->type == ACTION_THREAD)
            collector->thread = ring->thread = action->address;
        else
            collector_apply(collector, action, payload);
        next += ring_slots_for(action->payload_bytes);
    } while (next != end && ring_slot(ring, next)->order <= last_stamp);
    merge->slots += next - source->next;
    source->next = next;
}

void merge_rings(struct merge *merge, struct ring *_Atomic *rings, struct horizon horizon,
                 struct collector *collector)
{
    gather(merge, rings, horizon.stamp);
    struct merge_source *heap = merge->heap.items;
    while (merge->heap.count) {
        uint64_t last_stamp = horizon.stamp;
        for (size_t child = 1; child <= 2 && child < merge->heap.count; child++)
            last_stamp = heap[child].stamp < last_stamp ? heap[child].stamp : last_stamp;
        apply_run(merge, heap, last_stamp, &horizon, collector);

        heap->stamp =
            heap->next == heap->end ? UINT64_MAX : ring_slot(heap->ring, heap->next)->order;
        if (heap->stamp > horizon.stamp) {
            atomic_store_explicit(&heap->ring->tail, heap->next, memory_order_release);
            *heap = heap[--merge->heap.count];
        }
        sift_down(merge, 0);
    }
    if (horizon.time_ns > collector->time_ns)
        collector->time_ns = horizon.time_ns;
}
