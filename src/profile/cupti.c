/* Finds CUPTI, which a Toolkit often keeps off the loader's path. */
#include "profile/cupti.h"

#include "base/log.h"
#include "base/text.h"

#include <dlfcn.h>
#include <link.h>
#include <linux/limits.h>
#include <stdlib.h>
#include <string.h>

static const struct release {
    int major;
    const char *file;
} releases[] = {{13, "libcupti.so.13"}, {12, "libcupti.so.12"}, {11, "libcupti.so.11.8"}};

static void *open_quietly(const char *path, int flags)
{
    void *handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL | flags);
    const char *why = handle ? NULL : dlerror();
    if (why && !(flags & RTLD_NOLOAD))
        log_debug("looking for CUPTI: %s", why);
    return handle;
}

void *cupti_loaded(void)
{
    void *handle = NULL;
    for (size_t i = 0; i < COUNT_OF(releases) && !handle; i++)
        handle = open_quietly(releases[i].file, RTLD_NOLOAD);
    return handle;
}

/* `root` ends in a slash, unless it is empty: then the loader searches. */
static void *open_under(const char *root, const char *folder, int driver_version)
{
    void *handle = NULL;
    for (size_t i = 0; i < COUNT_OF(releases) && !handle; i++) {
        char buffer[PATH_MAX];
        struct text path = text_in(buffer, sizeof buffer);
        text_printf(&path, "%s%s%s", root, folder, releases[i].file);
        if (!path.error && releases[i].major <= driver_version / 1000)
            handle = open_quietly(path.data, 0);
    }
    return handle;
}

static int note_runtime_folder(struct dl_phdr_info *object, size_t size, void *folder)
{
    (void)size;
    const char *file = strstr(object->dlpi_name, "/libcudart.so");
    if (file)
        text_add_bytes(folder, object->dlpi_name, (size_t)(file + 1 - object->dlpi_name));
    return file != NULL;
}

/* Where Python packages and conda put it. It is also the one that the program would load later. */
static void *open_beside_runtime(int driver_version)
{
    char buffer[PATH_MAX];
    struct text folder = text_in(buffer, sizeof buffer);
    if (!dl_iterate_phdr(note_runtime_folder, &folder))
        return NULL;
    void *handle = open_under(folder.data, "", driver_version);
    return handle ? handle : open_under(folder.data, "../../cuda_cupti/lib/", driver_version);
}

static void *open_in_toolkit(int driver_version)
{
    static const char *const folders[] = {"/extras/CUPTI/lib64/", "/lib64/", "/lib/"};
    const char *root = secure_getenv("CUDA_HOME");
    if (!root || !*root)
        root = secure_getenv("CUDA_PATH");
    if (!root || !*root)
        root = "/usr/local/cuda";
    void *handle = NULL;
    for (size_t i = 0; i < COUNT_OF(folders) && !handle; i++)
        handle = open_under(root, folders[i], driver_version);
    return handle;
}

#define FIND_FUNCTION(field, symbol, parameters)     \
    *(void **)&cupti->field = find(handle, #symbol); \
    found &= cupti->field != NULL;

bool cupti_load(struct cupti *cupti, int driver_version, symbol_finder *find)
{
    void *handle = cupti_loaded();
    if (!handle)
        handle = open_beside_runtime(driver_version);
    if (!handle)
        handle = open_under("", "", driver_version);
    if (!handle)
        handle = open_in_toolkit(driver_version);
    if (!handle)
        return false;

    bool found = true;
    CUPTI_FUNCTIONS(FIND_FUNCTION)
    Dl_info library;
    if (found && dladdr((void *)cupti->flush, &library))
        log_info("GPU times come from %s", library.dli_fname);
    return found;
}
