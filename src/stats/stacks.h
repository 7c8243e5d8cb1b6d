/* Attributes this process's allocations to their call sites, for GPUSHIM_STACKS.
 *
 * Any thread may record, under one lock that is never held across a call into CUDA or the loader.
 * Reading takes no lock. Sites are never freed. All of these keep errno.
 */
#ifndef GPUSHIM_STATS_STACKS_H
#define GPUSHIM_STATS_STACKS_H

#include "report/sites.h"

#define MOST_SITES 4096
#define MOST_FRAMES 32
#define MOST_TRACKED_BLOCKS (1U << 20)

struct allocation {
    const char *call; /* a string that lasts */
    uint64_t address; /* 0 if it failed, or was empty */
    uint64_t size;
    uint64_t ns;
    const void *context; /* the one whose end takes the memory with it, or null */
};

/* On the thread that made the call, from inside its hook. */
void stacks_allocated(const struct allocation *allocation);

/* Around a free. The block leaves first, as another thread may get its address at any moment. */
struct tracked_block *stacks_freeing(uint64_t address);
void stacks_freed(struct tracked_block *block, bool succeeded, uint64_t ns);

/* Its blocks add to no later peak, but the program still never freed them. */
void stacks_context_ended(const void *context);

void stacks_after_fork(void);

/* Room for a report's view. Its pages are touched only as sites are added. */
struct stacks_view {
    struct site sites[MOST_SITES + 1];
};

/* Safe in a signal handler. */
struct report_sites stacks_read(struct stacks_view *view);

#endif
