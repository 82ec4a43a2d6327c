#include "collector/inlet/merge.h"

#include "collector/inlet/lease.h"
#include "common/invariant.h"
#include "common/min_heap.h"

#define STAMP_OF(source) (source)->stamp

static void add_source(struct merge *merge, struct ring *ring, uint64_t horizon)
{
    uint64_t next = atomic_load_explicit(&ring->tail, memory_order_relaxed);
    uint64_t end = atomic_load_explicit(&ring->head, memory_order_acquire);
    INVARIANT(end - next <= RING_SLOTS);
    if (next == end || ring_slot(ring, next)->order > horizon)
        return;
    vector_push(&merge->heap, (struct merge_source){ring_slot(ring, next)->order, next, end, ring});
}

static void gather(struct merge *merge, struct ring *_Atomic *rings, uint64_t horizon)
{
    struct ring *holder = lease_holder();
    if (holder)
        add_source(merge, holder, horizon);
    for (struct ring *ring = *rings; ring; ring = ring->next)
        if (ring != holder)
            add_source(merge, ring, horizon);
    min_heap_make(merge->heap.items, merge->heap.count, STAMP_OF);
}

void merge_rings(struct merge *merge, struct ring *_Atomic *rings, struct horizon horizon,
                 batch_reader *read)
{
    gather(merge, rings, horizon.stamp);
    struct merge_source *heap = merge->heap.items;
    while (merge->heap.count) {
        uint64_t last_stamp = horizon.stamp;
        for (size_t child = 1; child <= 2 && child < merge->heap.count; child++)
            last_stamp = heap[child].stamp < last_stamp ? heap[child].stamp : last_stamp;
        uint64_t next = read(&(struct batch){heap->ring, heap->next, heap->end, last_stamp,
                                             &horizon, merge->scratch});
        INVARIANT(next > heap->next && next <= heap->end);
        merge->slots += next - heap->next;
        heap->next = next;

        heap->stamp =
            heap->next == heap->end ? UINT64_MAX : ring_slot(heap->ring, heap->next)->order;
        if (heap->stamp > horizon.stamp) {
            atomic_store_explicit(&heap->ring->tail, heap->next, memory_order_release);
            *heap = heap[--merge->heap.count];
        }
        min_heap_sift(heap, merge->heap.count, 0, STAMP_OF);
    }
    merge->time_ns = horizon.time_ns;
}
