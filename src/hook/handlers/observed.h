/*
 * The slow way for an allocation or a free, taken when a setting needs to see each one.
 *
 * A feature of that kind adds its setting to observed_init(), and its work to observed_call().
 * The hooks know nothing of it, and a hit pays only the test of `attention`.
 */
#ifndef GPUSHIM_HOOK_HANDLERS_OBSERVED_H
#define GPUSHIM_HOOK_HANDLERS_OBSERVED_H

#include "trace/trace.h"

/* One comparison with zero tells the three apart. */
enum attention {
    ATTENTION_OBSERVED = -1,
    ATTENTION_TIMED = 0,
    ATTENTION_NONE = 1,
};

extern HIDDEN enum attention attention;

/* Once the settings are loaded and the trace is started. */
void observed_init(void);

/* An allocation or a free as the program asked for it. What its kind lacks is zero. */
struct memory_call {
    enum trace_kind kind;
    CUdeviceptr *address; /* where an allocation's goes, or where a free's is */
    size_t size;
    CUstream stream;
    CUmemoryPool pool;

    /* For memory that only the driver gives. It may set `size`. */
    CUresult (*unpooled)(struct memory_call *call);
};

/* Makes the call, and times it. */
CUresult observed_call(struct memory_call *call);

#endif
