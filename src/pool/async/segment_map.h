/* From any address to the arena whose segment holds it. */
#ifndef GPUSHIM_POOL_ASYNC_SEGMENT_MAP_H
#define GPUSHIM_POOL_ASYNC_SEGMENT_MAP_H

#include "pool/async/segment.h"

struct arena;

bool segment_map_add(const struct segment *segment, struct arena *arena);
void segment_map_move(const struct segment *segment, struct arena *arena);
void segment_map_remove(const struct segment *segment);

/* Takes no lock. The answer cannot go stale while a block at that address is live. */
struct arena *segment_map_find(CUdeviceptr address);

#endif
