/* Names for the compiler extensions that the library relies on. */
#ifndef GPUSHIM_BASE_COMPILER_H
#define GPUSHIM_BASE_COMPILER_H

#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define EXPORT __attribute__((visibility("default")))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

/* On a declaration, lets other files reach a variable without a trip through the GOT. */
#define HIDDEN __attribute__((visibility("hidden")))

/* A preloaded library has room in the static TLS block, where an access is one instruction. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define CACHE_LINE 64
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Makes an enum's members from a list whose entries each begin with one. */
#define ENUMERATOR(id, ...) id,

#define KIB (1ULL << 10)
#define MIB (1ULL << 20)
#define GIB (1ULL << 30)

#endif
