/* A library that looks symbols up from where it stands. It is built under several names. */
#include "base/compiler.h"

#include <dlfcn.h>

/* The loader goes by the return address, which a tail call would make the caller's. */
EXPORT void *layer_find(void *handle, const char *name)
{
    void *volatile answer = dlsym(handle, name);
    return answer;
}

/* A library's constructors run before those of a preloaded one. */
static void *found_early;

__attribute__((constructor)) static void look_early(void)
{
    found_early = dlsym(RTLD_NEXT, "layer_find");
}

EXPORT void *layer_found_early(void)
{
    return found_early;
}
