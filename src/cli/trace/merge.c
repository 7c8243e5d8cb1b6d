#include "cli/trace/merge.h"

#include "cli/output/terminal.h"

struct cursor {
    struct trace_event event;
    const struct trace_lane *lane;
    size_t next_piece;
    uint8_t *bytes;
    const uint8_t *in, *end;
};

static bool load_piece(struct merge *merge, struct cursor *cursor)
{
    if (cursor->next_piece == cursor->lane->piece_count)
        return false;
    struct piece piece = cursor->lane->pieces[cursor->next_piece++];
    cursor->bytes = memory_resize(cursor->bytes, piece.length, 1);
    cursor->in = cursor->bytes;
    cursor->end = cursor->bytes + piece.length;
    merge->has_failed |= !trace_read(merge->trace, cursor->bytes, piece.length, piece.offset);
    return !merge->has_failed;
}

/* A cursor that has nothing left is freed. */
static bool advance(struct merge *merge, struct cursor *cursor)
{
    if (cursor->in != cursor->end || load_piece(merge, cursor)) {
        cursor->in = trace_decode_checked(cursor->in, cursor->end, &cursor->event);
        if (cursor->in)
            return true;
        complain("%s changed while it was being read", merge->trace->name);
        merge->has_failed = true;
    }
    free(cursor->bytes);
    free(cursor);
    return false;
}

static bool is_before(const struct cursor *a, const struct cursor *b)
{
    return a->event.time != b->event.time ? a->event.time < b->event.time : a->lane < b->lane;
}

static void sift_down(struct merge *merge, size_t place)
{
    struct cursor **heap = merge->heap;
    for (size_t child; (child = 2 * place + 1) < merge->count; place = child) {
        child += child + 1 < merge->count && is_before(heap[child + 1], heap[child]);
        if (!is_before(heap[child], heap[place]))
            return;
        struct cursor *later = heap[place];
        heap[place] = heap[child];
        heap[child] = later;
    }
}

struct merge merge_start(const struct trace *trace)
{
    struct merge merge = {trace, .heap = memory_zeroed(trace->lane_count + 1, sizeof(void *))};
    for (size_t i = 0; i < trace->lane_count && !merge.has_failed; i++) {
        struct cursor *cursor = memory_zeroed(1, sizeof *cursor);
        cursor->lane = &trace->lanes[i];
        if (advance(&merge, cursor))
            merge.heap[merge.count++] = cursor;
    }
    for (size_t place = merge.count / 2; place-- > 0;)
        sift_down(&merge, place);
    return merge;
}

const struct trace_event *merge_next(struct merge *merge)
{
    if (merge->has_begun && merge->count > 0) {
        if (!advance(merge, merge->heap[0]))
            merge->heap[0] = merge->heap[--merge->count];
        sift_down(merge, 0);
    }
    merge->has_begun = true;
    return merge->count > 0 && !merge->has_failed ? &merge->heap[0]->event : NULL;
}

void merge_free(struct merge *merge)
{
    for (size_t i = 0; i < merge->count; i++) {
        free(merge->heap[i]->bytes);
        free(merge->heap[i]);
    }
    free((void *)merge->heap);
}
