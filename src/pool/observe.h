/*
 * Looking into the pool from outside, at no cost to a hit: news of what it does and hears, how a
 * call was served, and what holds it back.
 */
#ifndef GPUSHIM_POOL_OBSERVE_H
#define GPUSHIM_POOL_OBSERVE_H

#include "pool/pool.h"

/* Each with its subject and its figure. */
enum pool_news {
    NEWS_GROWTH,         /* address, bytes */
    NEWS_RELEASE,        /* address, bytes */
    NEWS_FENCE,          /* event, stream */
    NEWS_POLL,           /* event, result: the one sign of how far the device lags */
    NEWS_EXPORT,         /* address */
    NEWS_OUT_OF_MEMORY,  /* nothing; a call is about to be given the idle memory */
    NEWS_MEMORY_INFO,    /* nothing */
    NEWS_CONTEXT_BEGIN,  /* context, whether it is a primary one */
    NEWS_CONTEXT_END,    /* context */
    NEWS_SOURCE_CREATED, /* driver pool, device */
};

/* Null, or set before the first call. It may be called under any of the pool's locks. */
extern HIDDEN void (*pool_observer)(enum pool_news news, uint64_t subject, uint64_t figure);

static inline void pool_tell(enum pool_news news, uint64_t subject, uint64_t figure)
{
    if (UNLIKELY(pool_observer))
        pool_observer(news, subject, figure);
}

/* Null, or set before the first call: hears of each request that ends out of memory. */
extern HIDDEN void (*pool_on_shortage)(const char *call, size_t size);

struct pool_memory {
    uint64_t live;   /* as requested */
    uint64_t idle;   /* cached blocks and empty segments */
    uint64_t pinned; /* the rest: gaps beside live blocks, rounding, and frees still in flight */

    /* Of the current context's device. The total is 0 if it could not be asked. */
    CUdevice ordinal;
    size_t device_free, device_total;
};

/* Harms no capture. */
struct pool_memory pool_survey_memory(void);

/* The calling thread's counters before a call. */
struct pool_mark {
    uint64_t reuse[REUSE_KIND_COUNT];
    uint64_t misses;
};

void pool_mark(struct pool_mark *mark);

/* How the one allocation or free since the mark was served: an enum served. */
unsigned pool_served_since(const struct pool_mark *mark);

/* What keeps the pool from serving calls, as a set of enum restraint. */
unsigned pool_restraints(void);

/* For replay, where there is no driver to bring these about. The last two are for good. */
void pool_restrain(unsigned restraints);

#endif
