/* The dlsym route: a lookup that would end in the driver gets the hook, and no other is touched. */
#include <dlfcn.h>
#include <errno.h>

#include "hook/calls.h"
#include "hook/lookup/claims.h"
#include "hook/lookup/loader.h"

EARLY static int hooked_call(const char *symbol)
{
    if (!symbol || symbol[0] != 'c' || symbol[1] != 'u')
        return -1;
    for (int call = 0; call < CALL_COUNT; call++)
        if (calls[call].hook && early_equal(calls[call].symbol, symbol))
            return call;
    return -1;
}

static void *substitute(enum call_id call, void *handle, void *answer)
{
    void *driver = answer ? driver_handle() : NULL;

    if (driver && (handle == driver || answer == loader_find(driver, calls[call].symbol)))
        return driver_substitute(call, answer);
    return answer;
}

/* A plugin also sees its own dependencies, which need not be in the global scope. */
static void *find_near(enum call_id call, const void *caller)
{
    void *answer = loader_find_near(calls[call].symbol, caller);

    return answer == calls[call].hook ? NULL : substitute(call, NULL, answer);
}

/* The search has met this library's export. Would it have found anything without it? */
static void *look_past_export(enum call_id call, void *handle, const void *caller)
{
    if (loader_find(RTLD_NEXT, calls[call].symbol))
        return calls[call].hook;
    return handle == RTLD_DEFAULT ? find_near(call, caller) : NULL;
}

/* Reached by a jump, so its return address is the program's. */
static void *dlsym_hooked(void *handle, const char *symbol)
{
    enum call_id call = hooked_call(symbol);
    void *answer = loader_next_dlsym()(handle, symbol);

    if (!answer)
        return NULL;

    int saved = errno;
    if (answer == calls[call].hook)
        answer = look_past_export(call, handle, __builtin_return_address(0));
    else
        answer = substitute(call, handle, answer);

    /* A lookup that is sure to fail gives dlerror its message. */
    if (!answer)
        answer = loader_next_dlsym()(RTLD_NEXT, symbol);
    errno = saved;
    return answer;
}

/* Likewise. */
static void *dlsym_of_claim(void *handle, const char *symbol)
{
    return claims_look_up(handle, symbol, __builtin_return_address(0));
}

/* For dlsym_entry.S. */
dlsym_function *dlsym_choose(void *handle, const char *symbol);

EARLY dlsym_function *dlsym_choose(void *handle, const char *symbol)
{
    if (handle == RTLD_NEXT)
        return loader_next_dlsym();
    if (hooked_call(symbol) >= 0)
        return dlsym_hooked;
    return claims_include(symbol) ? dlsym_of_claim : loader_next_dlsym();
}
