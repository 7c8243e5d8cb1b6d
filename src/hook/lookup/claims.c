#include "hook/lookup/claims.h"

#include <dlfcn.h>
#include <errno.h>

#include "base/compiler.h"
#include "hook/lookup/loader.h"
#include "profile/collector.h"
#include "profile/cupti.h"

// NOLINTBEGIN(bugprone-macro-parentheses): these take lists that are in parentheses already
#define CLAIMS(X)                                                                       \
    X(cuptiSubscribe, (void *handle, void *listen, void *data), (handle, listen, data)) \
    X(cuptiSubscribe_v2, (void *handle, void *listen, void *data, void *options),       \
      (handle, listen, data, options))                                                  \
    X(cuptiActivityRegisterCallbacks, (void *give, void *take), (give, take))           \
    X(cuptiActivityRegisterTimestampCallback, (void *read_clock), (read_clock))

/* What the caller would have been bound to without this library's export. */
static void *past_export(const char *symbol, const void *caller)
{
    void *function = loader_find(RTLD_NEXT, symbol);

    if (!function)
        function = loader_find_near(symbol, caller);
    return loader_same_object(function, (void *)past_export) ? NULL : function;
}

/* After a tail call, the return address is in some other object than the true caller's. */
static void *claim(const char *symbol, const void *caller)
{
    void *function = past_export(symbol, caller);
    void *library = function ? NULL : cupti_loaded();

    if (library)
        function = loader_find(library, symbol);
    if (function)
        collector_give_way();
    return function;
}

#define DEFINE_CLAIM(symbol, parameters, arguments)                                             \
    EXPORT int symbol parameters;                                                               \
    int symbol parameters                                                                       \
    {                                                                                           \
        int(*next) parameters = (int(*) parameters)claim(#symbol, __builtin_return_address(0)); \
        return next ? next arguments : COLLECT_NOT_STARTED;                                     \
    }
CLAIMS(DEFINE_CLAIM)
// NOLINTEND(bugprone-macro-parentheses)

#define OR_IS(name, parameters, arguments) || early_equal(symbol, #name)

EARLY bool claims_include(const char *symbol)
{
    return symbol && symbol[0] == 'c' && (false CLAIMS(OR_IS));
}

/* The program will call the answer directly, so the lookup is the last chance to give way. */
void *claims_look_up(void *handle, const char *symbol, const void *caller)
{
    void *answer = loader_next_dlsym()(handle, symbol);
    int saved = errno;

    if (loader_same_object(answer, (void *)past_export)) {
        answer = past_export(symbol, caller);
        if (!answer) /* a lookup that is sure to fail gives dlerror its message */
            answer = loader_next_dlsym()(RTLD_NEXT, symbol);
    }
    if (answer)
        collector_give_way();
    errno = saved;
    return answer;
}
