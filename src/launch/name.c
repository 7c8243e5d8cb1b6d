#include "launch/name.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef char *cxa_demangler(const char *name, char *buffer, size_t *size, int *status);

const char *launch_kernel_name(CUfunction function)
{
    const char *name;

    if (!function || !launch_device.function_name || !launch_device.kernel_name)
        return NULL;
    if (launch_device.function_name(&name, function) == CUDA_SUCCESS ||
        launch_device.kernel_name(&name, (CUkernel)function) == CUDA_SUCCESS)
        return name;
    return NULL;
}

static cxa_demangler *find_demangler(void)
{
    static _Atomic(void *) found;
    static atomic_bool searched;

    if (!atomic_load(&searched)) {
        void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);

        atomic_store(&found, dlsym(library ? library : RTLD_DEFAULT, "__cxa_demangle"));
        dlerror();
        atomic_store(&searched, true);
    }
    return (cxa_demangler *)atomic_load(&found);
}

char *launch_demangle(const char *name)
{
    cxa_demangler *demangle = strncmp(name, "_Z", 2) == 0 ? find_demangler() : NULL;
    int status;

    return demangle ? demangle(name, NULL, NULL, &status) : NULL;
}

struct launch_label launch_label(CUfunction function, const char *name)
{
    struct launch_label label;
    char *demangled = name ? launch_demangle(name) : NULL;

    if (!name)
        name = function ? "a kernel" : "a graph";
    if (snprintf(label.text, sizeof label.text, "%s", demangled ? demangled : name) >=
        (int)sizeof label.text)
        memcpy(label.text + sizeof label.text - sizeof "...", "...", sizeof "...");
    free(demangled);
    return label;
}
