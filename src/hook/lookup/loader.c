#include "hook/lookup/loader.h"

#include <dlfcn.h>
#include <link.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__)
#define FIRST_GLIBC "GLIBC_2.2.5"
#elif defined(__aarch64__)
#define FIRST_GLIBC "GLIBC_2.17"
#else
#error "gpushim supports x86-64 and aarch64"
#endif

#define VERSION_HIDDEN 0x8000

/* The loader makes these addresses absolute, unless the object's dynamic section is read-only. */
EARLY static const void *dynamic_entry(const struct link_map *object, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        ElfW(Addr) address = entry->d_un.d_ptr;

        if (entry->d_tag == tag)
            return (const void *)(address < object->l_addr ? address + object->l_addr : address);
    }
    return NULL;
}

/* The symbols that may have this name: one chain of the GNU hash table, or else all of them. */
EARLY static void candidates(const struct link_map *object, const char *name, uint32_t *first,
                             uint32_t *end)
{
    const uint32_t *gnu = dynamic_entry(object, DT_GNU_HASH);
    const uint32_t *classic = dynamic_entry(object, DT_HASH);

    *first = 0;
    *end = !gnu && classic ? classic[1] : 0;
    if (!gnu || !gnu[0])
        return;

    const uint32_t *buckets = gnu + 4 + gnu[2] * (sizeof(ElfW(Addr)) / sizeof *gnu);
    const uint32_t *chains = buckets + gnu[0];
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    *first = *end = buckets[hash % gnu[0]];
    while (*first && !(chains[(*end)++ - gnu[1]] & 1))
        continue;
}

EARLY static void *function_in(const struct link_map *object, const char *name)
{
    const ElfW(Sym) *symbols = dynamic_entry(object, DT_SYMTAB);
    const char *names = dynamic_entry(object, DT_STRTAB);
    const ElfW(Half) *versions = dynamic_entry(object, DT_VERSYM);
    uint32_t first;
    uint32_t end;

    candidates(object, name, &first, &end);
    for (uint32_t i = first; symbols && names && i < end; i++)
        if (symbols[i].st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC &&
            !(versions && versions[i] & VERSION_HIDDEN) &&
            early_equal(names + symbols[i].st_name, name))
            return (void *)(object->l_addr + symbols[i].st_value);
    return NULL;
}

/* The walk ends at libc, among the objects that were loaded at the start and never go away. */
EARLY void *loader_next_function(const char *name)
{
    void *before = NULL;
    bool after_us = false;

    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
        if (object->l_ld == _DYNAMIC) {
            after_us = true;
            continue;
        }

        void *function = function_in(object, name);
        if (function && after_us)
            return function;
        if (function)
            before = function;
    }
    return before; /* this library was opened by the program, or stands behind libc */
}

EARLY void *loader_next_once(void **found, const char *name)
{
    void *next = __atomic_load_n(found, __ATOMIC_RELAXED);

    if (!next) {
        next = loader_next_function(name);
        __atomic_store_n(found, next, __ATOMIC_RELAXED);
    }
    return next;
}

bool loader_precedes_libc(void)
{
    const struct link_map *object = _r_debug.r_map;

    while (object && object->l_ld != _DYNAMIC && !function_in(object, "gnu_get_libc_version"))
        object = object->l_next;
    return object && object->l_ld == _DYNAMIC;
}

EARLY dlsym_function *loader_next_dlsym(void)
{
    static void *found;

    return (dlsym_function *)loader_next_once(&found, "dlsym");
}

static void *without_error(void *answer)
{
    if (!answer)
        dlerror();
    return answer;
}

void *loader_find(void *handle, const char *name)
{
    dlsym_function *own = (dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC);

    return without_error((own ? own : loader_next_dlsym())(handle, name));
}

void *loader_open_loaded(const char *name)
{
    return without_error(dlopen(name, RTLD_LAZY | RTLD_NOLOAD));
}

void *loader_find_near(const char *name, const void *caller)
{
    Dl_info info;
    void *object = dladdr(caller, &info) ? loader_open_loaded(info.dli_fname) : NULL;

    if (!object)
        return NULL;

    void *answer = loader_find(object, name);
    dlclose(object);
    return answer;
}

bool loader_same_object(const void *a, const void *b)
{
    Dl_info first;
    Dl_info second;

    return a && b &&
           (a == b ||
            (dladdr(a, &first) && dladdr(b, &second) && first.dli_fbase == second.dli_fbase));
}
