/* Offers the library to NVTX, which asks the environment for a tool at its first call. */
#include <dlfcn.h>
#include <stdlib.h>

#include "base/settings.h"
#include "hook/lookup/loader.h"
#include "profile/nvtx.h"

EXPORT int InitializeInjectionNvtx2(tool_table_getter *get_table);

static bool wants_ranges(void)
{
    struct settings early;

    settings_peek("GPUSHIM_KERNELS", &early);
    return early.kernels;
}

int InitializeInjectionNvtx2(tool_table_getter *get_table)
{
    return wants_ranges() && nvtx_attach(get_table);
}

static NOINLINE char *offer_as_tool(void)
{
    Dl_info self;

    return wants_ranges() && dladdr((void *)offer_as_tool, &self) ? (char *)self.dli_fname : NULL;
}

/*
 * NVTX may ask before CUDA starts. Setting its variable that early would change the environment of
 * every process that inherits the preload, so only the answer changes, and only if there is none.
 */
EXPORT EARLY char *getenv(const char *name)
{
    static void *found;
    char *(*next)(const char *) = (char *(*)(const char *))loader_next_once(&found, "getenv");
    char *value = next(name);

    return value || !early_equal(name, TOOL_PATH_VARIABLE) ? value : offer_as_tool();
}
