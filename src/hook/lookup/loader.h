/* Asking the dynamic loader without going through this library's own dlsym. */
#ifndef GPUSHIM_HOOK_LOOKUP_LOADER_H
#define GPUSHIM_HOOK_LOOKUP_LOADER_H

#include <stdbool.h>

/* For code that can run before libc and any sanitizer's runtime are ready. */
#if defined(__clang__)
#define EARLY \
    __attribute__((disable_sanitizer_instrumentation, no_sanitize("address", "undefined")))
#else
#define EARLY __attribute__((no_sanitize("address", "thread", "undefined")))
#endif

typedef void *dlsym_function(void *handle, const char *name);

/* The next definition of a libc function. Allocates nothing, locks nothing and sets no error. */
void *loader_next_function(const char *name);

/* The same, looked up only until *found is set. */
void *loader_next_once(void **found, const char *name);

/* The next dlsym, which may be another interposer's. As safe as the above. */
dlsym_function *loader_next_dlsym(void);

/* libc's own dlsym, called from this library. Leaves no error behind. */
void *loader_find(void *handle, const char *name);

/* The same in the object at `caller` and its dependencies, even outside the global scope. */
void *loader_find_near(const char *name, const void *caller);

/* A handle of a loaded object, or null. Leaves no error behind. */
void *loader_open_loaded(const char *name);

/* Whether this library was loaded with the program, and so takes its calls. */
bool loader_precedes_libc(void);

bool loader_same_object(const void *a, const void *b);

EARLY static inline bool early_equal(const char *a, const char *b)
{
    while (*a && *a == *b) {
        a++;
        b++;
    }
    return *a == *b;
}

#endif
