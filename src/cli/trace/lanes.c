#include "cli/trace/lanes.h"

#include "cli/output/terminal.h"

struct cursor {
    struct trace_event event;
    const struct trace_lane *lane;
    size_t next_piece;
    uint8_t *bytes;
    const uint8_t *in, *end;
};

static bool load_piece(struct lanes *lanes, struct cursor *cursor)
{
    if (cursor->next_piece == cursor->lane->piece_count)
        return false;
    struct piece piece = cursor->lane->pieces[cursor->next_piece++];
    cursor->bytes = memory_resize(cursor->bytes, piece.length, 1);
    cursor->in = cursor->bytes;
    cursor->end = cursor->bytes + piece.length;
    lanes->has_failed |= !trace_read(lanes->trace, cursor->bytes, piece.length, piece.offset);
    return !lanes->has_failed;
}

/* A cursor that has nothing left is freed. */
static bool advance(struct lanes *lanes, struct cursor *cursor)
{
    if (cursor->in != cursor->end || load_piece(lanes, cursor)) {
        cursor->in = trace_decode_checked(cursor->in, cursor->end, &cursor->event);
        if (cursor->in)
            return true;
        complain("%s changed while it was being read", lanes->trace->name);
        lanes->has_failed = true;
    }
    free(cursor->bytes);
    free(cursor);
    return false;
}

static bool is_before(const struct cursor *a, const struct cursor *b)
{
    return a->event.time != b->event.time ? a->event.time < b->event.time : a->lane < b->lane;
}

static void sift_down(struct lanes *lanes, size_t place)
{
    struct cursor **heap = lanes->heap;
    for (size_t child; (child = 2 * place + 1) < lanes->count; place = child) {
        child += child + 1 < lanes->count && is_before(heap[child + 1], heap[child]);
        if (!is_before(heap[child], heap[place]))
            return;
        struct cursor *later = heap[place];
        heap[place] = heap[child];
        heap[child] = later;
    }
}

struct lanes lanes_start(const struct trace *trace)
{
    struct lanes lanes = {trace, .heap = memory_zeroed(trace->lane_count + 1, sizeof(void *))};
    for (size_t i = 0; i < trace->lane_count && !lanes.has_failed; i++) {
        struct cursor *cursor = memory_zeroed(1, sizeof *cursor);
        cursor->lane = &trace->lanes[i];
        if (advance(&lanes, cursor))
            lanes.heap[lanes.count++] = cursor;
    }
    for (size_t place = lanes.count / 2; place-- > 0;)
        sift_down(&lanes, place);
    return lanes;
}

const struct trace_event *lanes_next(struct lanes *lanes)
{
    if (lanes->has_begun && lanes->count > 0) {
        if (!advance(lanes, lanes->heap[0]))
            lanes->heap[0] = lanes->heap[--lanes->count];
        sift_down(lanes, 0);
    }
    lanes->has_begun = true;
    return lanes->count > 0 && !lanes->has_failed ? &lanes->heap[0]->event : NULL;
}

void lanes_free(struct lanes *lanes)
{
    for (size_t i = 0; i < lanes->count; i++) {
        free(lanes->heap[i]->bytes);
        free(lanes->heap[i]);
    }
    free((void *)lanes->heap);
}
