/*
 * The device that the pool works on in a replay. It hands out addresses, up to each card's size,
 * and does no work: the one thing it has to guess is whether one of the pool's events has passed.
 * For that it goes by what the recorded pool was told. A stream whose event was unfinished after
 * some time is taken to lag by twice that, until it is seen to be quicker, or is waited for.
 */
#ifndef GPUSHIM_CLI_TRACE_MODEL_H
#define GPUSHIM_CLI_TRACE_MODEL_H

#include "pool/device.h"
#include "trace/format.h"

/* For a card whose size the driver would not tell. */
#define MODEL_UNKNOWN_TOTAL (1ULL << 40)

struct model_card {
    uint64_t total_bytes, used_bytes;
    uint64_t default_pool, current_pool;
};

/* What the replay sets before it calls the pool. */
struct model {
    CUcontext context;
    uint64_t now_ns;    /* of the call */
    uint64_t before_ns; /* of the call before: polls are recorded ahead of their own call */
    CUresult refusal;   /* what every allocation gets, if not success */
    struct model_card cards[TRACE_MOST_DEVICES];
};

extern struct model model;

/* Becomes the pool's `device`, with nothing allocated. */
void model_start(void);

/* Returns whether the context is a new one. */
bool model_enter(uint64_t context, CUdevice ordinal);

/* Takes its cudaMalloc memory with it. */
void model_end_context(uint64_t context);

void model_set_threshold(uint64_t pool, uint64_t bytes);

/* Of the recorded run. */
void model_saw_fence(uint64_t event, CUstream stream);
void model_saw_poll(uint64_t event, bool passed);
void model_saw_wait(CUstream stream); /* NULL for all streams */
void model_forget_stream(CUstream stream);

#endif
