/* The exported cu* symbols, made from calls.def. Every route to the driver ends in one of these. */
#include "hook/handlers.h"

/* With no driver there is nobody to ask; a driver may also be too old for the call. */
static CUresult nowhere_to_go(void)
{
    return driver_handle() ? CUDA_ERROR_NOT_SUPPORTED : CUDA_ERROR_NOT_INITIALIZED;
}

// NOLINTBEGIN(bugprone-macro-parentheses): these take lists that are in parentheses already
#define UNPACK(...) __VA_ARGS__

#define BODY_CUSTOM(id, handler, arguments) return handler(CALL_##id, UNPACK arguments);
#define BODY_PLAIN(id, handler, arguments) return handler(CALL_##id);

#define BODY_TIMED(id, row, arguments)  \
    uint64_t start = timing_begin(row); \
    return finish(row, start, NEXT(id, CALL_##id) arguments);

#define BODY_QUEUED(id, row, arguments) \
    call_stream(CALL_##id, stream);     \
    BODY_TIMED(id, row, arguments)

#define BODY_NEEDY(id, row, arguments)                  \
    uint64_t start = timing_begin(row);                 \
    CUresult result;                                    \
    WITH_MEMORY(result, NEXT(id, CALL_##id) arguments); \
    return finish(row, start, result);

/* The C names differ from the symbols because cuda.h declares and renames those as it pleases. */
#define HOOK(body, id, use, parameters, arguments)                                               \
    static CUresult relay_##id parameters                                                        \
    {                                                                                            \
        bool outer = relaying;                                                                   \
        relaying = true;                                                                         \
        CUresult result = ((id##_call *)PEEK(destinations[CALL_##id].interposer))arguments;      \
        relaying = outer;                                                                        \
        return result;                                                                           \
    }                                                                                            \
    static inline CUresult work_##id parameters                                                  \
    {                                                                                            \
        body(id, use, arguments)                                                                 \
    }                                                                                            \
    static NOINLINE CUresult prepare_##id parameters                                             \
    {                                                                                            \
        void *bypass;                                                                            \
        if (driver_prepare(CALL_##id, &bypass))                                                  \
            return work_##id arguments;                                                          \
        return bypass ? ((id##_call *)bypass)arguments : nowhere_to_go();                        \
    }                                                                                            \
    EXPORT id##_call hook_##id __asm__("cu" #id);                                                \
    CUresult hook_##id parameters                                                                \
    {                                                                                            \
        if (LIKELY(atomic_load_explicit(&destinations[CALL_##id].direct, memory_order_acquire))) \
            return work_##id arguments;                                                          \
        return prepare_##id arguments;                                                           \
    }
// NOLINTEND(bugprone-macro-parentheses)

#define DEFINE_TIMED(...) HOOK(BODY_TIMED, __VA_ARGS__)
#define DEFINE_QUEUED(...) HOOK(BODY_QUEUED, __VA_ARGS__)
#define DEFINE_NEEDY(...) HOOK(BODY_NEEDY, __VA_ARGS__)
#define DEFINE_CUSTOM(...) HOOK(BODY_CUSTOM, __VA_ARGS__)
#define DEFINE_PLAIN(...) HOOK(BODY_PLAIN, __VA_ARGS__)
#define DEFINE_USED(...)
#define ENTRY(class, id, name, version, per_thread, ...) DEFINE_##class(id, __VA_ARGS__)
#include "hook/each_call.h"

#define FUNCTIONS_TIMED(id) (void *)hook_##id, (void *)relay_##id
#define FUNCTIONS_QUEUED FUNCTIONS_TIMED
#define FUNCTIONS_NEEDY FUNCTIONS_TIMED
#define FUNCTIONS_CUSTOM FUNCTIONS_TIMED
#define FUNCTIONS_PLAIN FUNCTIONS_TIMED
#define FUNCTIONS_USED(id) NULL, NULL

const struct call calls[CALL_COUNT] = {
#define ENTRY(class, id, name, version, per_thread, ...) \
    {"cu" #id, "cu" #name, version, per_thread, FUNCTIONS_##class(id)},
#include "hook/each_call.h"
};
