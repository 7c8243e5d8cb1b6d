/*
 * The cuGetProcAddress route. The driver answers first. The answer is replaced only if it is the
 * very function that the driver gives for an ABI in the table, so later ABIs pass through.
 */
#include <string.h>

#include "hook/handlers.h"

/* Per-thread default streams came with CUDA 7. */
#define FIRST_PER_THREAD_VERSION 7000

static void *ask(enum call_id lookup, const struct call *call)
{
    cuuint64_t flags = call->per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                                        : CU_GET_PROC_ADDRESS_LEGACY_STREAM;
    int version = call->version;
    void *answer = NULL;

    if (call->per_thread && version < FIRST_PER_THREAD_VERSION)
        version = FIRST_PER_THREAD_VERSION;
    if (lookup == CALL_GetProcAddress)
        NEXT(GetProcAddress, lookup)(call->name, &answer, version, flags);
    else
        NEXT(GetProcAddress_v2, lookup)(call->name, &answer, version, flags, NULL);
    return answer;
}

/* Decides between entries that share one function, as they may behind another interposer. */
static int fitness(const struct call *call, int version, cuuint64_t flags)
{
    bool per_thread = flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;

    return 1 + (call->per_thread == per_thread) +
           (call->version <= version ? 2 * call->version : 0);
}

static CUresult substitute(enum call_id lookup, CUresult result, const char *name, void **answer,
                           int version, cuuint64_t flags)
{
    int best = 0;
    enum call_id found = 0;

    if (result != CUDA_SUCCESS || !name || !answer || !*answer)
        return result;
    for (enum call_id id = 0; id < CALL_COUNT; id++) {
        const struct call *call = &calls[id];

        if (call->hook && strcmp(call->name, name) == 0 && fitness(call, version, flags) > best &&
            ask(lookup, call) == *answer) {
            best = fitness(call, version, flags);
            found = id;
        }
    }
    if (best)
        *answer = driver_substitute(found, *answer);
    return result;
}

CUresult on_lookup(enum call_id call, const char *name, void **answer, int version,
                   cuuint64_t flags)
{
    CUresult result = NEXT(GetProcAddress, call)(name, answer, version, flags);

    return substitute(call, result, name, answer, version, flags);
}

CUresult on_lookup_v2(enum call_id call, const char *name, void **answer, int version,
                      cuuint64_t flags, CUdriverProcAddressQueryResult *status)
{
    CUresult result = NEXT(GetProcAddress_v2, call)(name, answer, version, flags, status);

    return substitute(call, result, name, answer, version, flags);
}
