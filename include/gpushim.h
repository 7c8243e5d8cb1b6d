/*
 * For programs that know about gpushim. Include it from C or C++, and link nothing: each function
 * looks for the library in the running process, and does nothing if it is not there.
 *
 * All but gpushim_active() return 0 or an errno value, ENOSYS when the library is absent. Any
 * thread may call them, but no signal handler. They keep errno, and never start CUDA.
 *
 * Later releases only add functions and figures. gpushim_NAME here is the library's exported
 * gpushim_v1_NAME, which is what other languages call.
 */
#ifndef GPUSHIM_H
#define GPUSHIM_H

#include <errno.h>
#include <stdint.h>

/* Whether the library is preloaded, with its pool on or off. */
static inline int gpushim_active(void);

/* Reads one of the report's pool figures, such as "hits", "live_bytes" or "forwarded.capture".
 * ENOENT: the library has no such figure. *value is 0 after any error. */
static inline int gpushim_figure(const char *name, uint64_t *value);

/* Gives idle memory back to the driver. `released_bytes` may be null.
 * EBUSY: a capture is open, or the context has faulted or is ending. */
static inline int gpushim_trim(uint64_t *released_bytes);

/* Empties the histograms of calls, except those of start-up. Pool figures, kernel rows, ranges and
 * call sites go on covering the whole run. */
static inline int gpushim_reset_histograms(void);

/* Writes the report so far to `path`, or if that is null to GPUSHIM_OUTPUT.
 * ENODATA: there has been no CUDA call. EINVAL: there is no file to write. */
static inline int gpushim_write_report(const char *path);

/* The rest is not part of the interface. */

#ifdef __cplusplus
#define GPUSHIM_CAST_(type, value) reinterpret_cast<type>(value)
#else
#define GPUSHIM_CAST_(type, value) ((type)(value))
#endif

/* Before glibc 2.34, dlsym needs -ldl. A weak reference does not, but in a program that is not
 * position-independent it stays open until run time only if it goes through the GOT. */
#if !defined(GPUSHIM_NO_DLSYM) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 34)
#include <dlfcn.h>

static inline uintptr_t gpushim_find_(const char *name)
{
    int saved_errno = errno;
    void *function = dlsym(GPUSHIM_CAST_(void *, 0L), name);

    if (!function)
        dlerror();
    errno = saved_errno;
    return GPUSHIM_CAST_(uintptr_t, function);
}
#define GPUSHIM_FIND_(found, name) ((found) = gpushim_find_(name))
#elif defined(__x86_64__)
#define GPUSHIM_FIND_(found, name) \
    __asm__(".weak " name "\n\tmovq " name "@GOTPCREL(%%rip), %0" : "=r"(found))
#elif defined(__aarch64__)
#define GPUSHIM_FIND_(found, name)                                                         \
    __asm__(".weak " name "\n\tadrp %0, :got:" name "\n\tldr %0, [%0, :got_lo12:" name "]" \
            : "=r"(found))
#else
#define GPUSHIM_FIND_(found, name) ((void)(name), (found) = 0)
#endif

static inline int gpushim_active(void)
{
    uintptr_t found;

    GPUSHIM_FIND_(found, "gpushim_v1_active");
    return found ? GPUSHIM_CAST_(int (*)(void), found)() : 0;
}

static inline int gpushim_figure(const char *name, uint64_t *value)
{
    uintptr_t found;

    GPUSHIM_FIND_(found, "gpushim_v1_figure");
    if (value)
        *value = 0;
    return found ? GPUSHIM_CAST_(int (*)(const char *, uint64_t *), found)(name, value) : ENOSYS;
}

static inline int gpushim_trim(uint64_t *released_bytes)
{
    uintptr_t found;

    GPUSHIM_FIND_(found, "gpushim_v1_trim");
    if (released_bytes)
        *released_bytes = 0;
    return found ? GPUSHIM_CAST_(int (*)(uint64_t *), found)(released_bytes) : ENOSYS;
}

static inline int gpushim_reset_histograms(void)
{
    uintptr_t found;

    GPUSHIM_FIND_(found, "gpushim_v1_reset_histograms");
    return found ? GPUSHIM_CAST_(int (*)(void), found)() : ENOSYS;
}

static inline int gpushim_write_report(const char *path)
{
    uintptr_t found;

    GPUSHIM_FIND_(found, "gpushim_v1_write_report");
    return found ? GPUSHIM_CAST_(int (*)(const char *), found)(path) : ENOSYS;
}

#undef GPUSHIM_CAST_
#undef GPUSHIM_FIND_

#endif
