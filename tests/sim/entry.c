/* The exported symbols and cuGetProcAddress. Built once for each SIM_VERSION. */
#include "calls.h"
#include "driver.h"

#ifndef SIM_VERSION
#define SIM_VERSION 13000
#endif

#if SIM_VERSION < 12000
#define CALLS CALLS_OF_11_8
#elif SIM_VERSION < 13000
#define CALLS CALLS_OF_11_8 CALLS_OF_12_0
#elif SIM_VERSION < 14000
#define CALLS CALLS_OF_11_8 CALLS_OF_12_0 CALLS_OF_13_0
#else
#define CALLS CALLS_OF_11_8 CALLS_OF_12_0 CALLS_OF_13_0 CALLS_OF_THE_FUTURE
#endif

/* Per-thread default streams came with CUDA 7. */
#define CALL(name, abi, since, ...) ENTRY(name, name##abi, since, false, __VA_ARGS__)
#define TWIN(name, symbol, since, ...) ENTRY(name, symbol, MAX(since, 7000), true, __VA_ARGS__)
#define PTSZ(name, abi, ...) CALL(name, abi, __VA_ARGS__) TWIN(name, name##abi##_ptsz, __VA_ARGS__)
#define PTDS(name, abi, ...) CALL(name, abi, __VA_ARGS__) TWIN(name, name##abi##_ptds, __VA_ARGS__)

#define ENTRY(name, symbol, ...) INDEX_##symbol,
enum {
    CALLS
};
#undef ENTRY

/* The newest ABI that the version has, and its twin if that is wanted and exists. */
static const struct call *best_call(const char *name, int version, bool per_thread, bool *known)
{
    const struct call *best = NULL;
    for (const struct call *call = calls; call < calls + call_count; call++) {
        if (strcmp(call->name, name) != 0)
            continue;
        *known = true;
        if (call->since <= version && (per_thread || !call->per_thread))
            best = call;
    }
    return best;
}

static CUresult look_up(const char *name, void **out, int version, uint64_t flags,
                        CUdriverProcAddressQueryResult *status)
{
    if (!name || !out || version > SIM_VERSION ||
        flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
        return CUDA_ERROR_INVALID_VALUE;
    bool known = false;
    const struct call *call =
        best_call(name, version, flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, &known);
    *out = call ? (void *)call->entry : NULL;
    if (status && call)
        *status = CU_GET_PROC_ADDRESS_SUCCESS;
    else if (status)
        *status = known ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                        : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

static CUresult look_up_v1(const char *name, void **out, int version, uint64_t flags)
{
    TRY(look_up(name, out, version, flags, NULL));
    return *out ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

/* An assembler name keeps each symbol clear of the macros and prototypes in cuda.h. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define ENTRY(name, symbol, since, per_thread, need, parameters, body) \
    EXPORT CUresult entry_##symbol parameters __asm__("cu" #symbol);   \
    CUresult entry_##symbol parameters                                 \
    {                                                                  \
        struct call *call = &calls[INDEX_##symbol];                    \
        CUresult refusal = call_enter(call);                           \
        return call_leave(call, refusal ? refusal : (body));           \
    }
CALLS
#undef ENTRY

#define ENTRY(name, symbol, since, per_thread, need, ...) \
    {"cu" #name, "cu" #symbol, since, per_thread, NEEDS_##need, (void (*)(void))entry_##symbol, 0},
struct call calls[] = {CALLS};
const size_t call_count = COUNT_OF(calls);
