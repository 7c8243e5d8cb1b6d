#include "stats/modules.h"

#include "base/lock.h"
#include "report/build_id.h"

#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

struct module {
    struct site_module public;
    char build[BUILD_ID_SIZE];
    char loaded_as[];
};

static struct lock lock;
static const struct site_module *modules[MOST_MODULES];
static atomic_size_t module_count;

struct search {
    uintptr_t address;
    uintptr_t bias;
    struct module *found; /* a draft, for the caller to keep or free */
};

static size_t aligned(size_t size, size_t alignment)
{
    return (size + alignment - 1) & ~(alignment - 1);
}

static void read_notes(struct text *build, const unsigned char *notes, const ElfW(Phdr) * segment)
{
    size_t alignment = segment->p_align == 8 ? 8 : 4;
    for (size_t at = 0; build->length == 0 && at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t bits = aligned(at + sizeof *note + note->n_namesz, alignment);
        if (note->n_type == NT_GNU_BUILD_ID && bits + note->n_descsz <= segment->p_memsz &&
            note->n_namesz == sizeof "GNU" && memcmp(note + 1, "GNU", sizeof "GNU") == 0)
            build_id_from_note(build, notes + bits, note->n_descsz);
        at = aligned(bits + note->n_descsz, alignment);
    }
}

static bool holds(const struct dl_phdr_info *object, uintptr_t address)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

static int draft_if_it_holds(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    struct search *search = argument;
    if (!holds(object, search->address))
        return 0;
    const char *name = object->dlpi_name[0] ? object->dlpi_name : "/proc/self/exe";
    search->bias = object->dlpi_addr;
    search->found = calloc(1, sizeof *search->found + strlen(name) + 1);
    if (!search->found)
        return 1;
    memcpy(search->found->loaded_as, name, strlen(name) + 1);
    struct text build = text_in(search->found->build, BUILD_ID_SIZE);
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_NOTE)
            read_notes(&build, (const void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr),
                       &object->dlpi_phdr[i]);
    struct stat file;
    if (build.length == 0 && stat(name, &file) == 0)
        build_id_from_file(&build, &file);
    return 1;
}

static const struct site_module *find_or_keep(struct module *draft)
{
    size_t count = PEEK(module_count);
    for (size_t i = 0; i < count; i++) {
        const struct module *known = (const struct module *)modules[i];
        if (strcmp(known->loaded_as, draft->loaded_as) == 0 &&
            strcmp(known->build, draft->build) == 0)
            return modules[i];
    }
    if (count == MOST_MODULES)
        return NULL;
    const char *path = realpath(draft->loaded_as, NULL);
    draft->public = (struct site_module){path ? path : draft->loaded_as, draft->build, count};
    modules[count] = &draft->public;
    atomic_store(&module_count, count + 1);
    return modules[count];
}

struct site_frame modules_locate(uintptr_t address)
{
    struct search search = {.address = address};
    const struct site_module *module = NULL;
    dl_iterate_phdr(draft_if_it_holds, &search);
    if (search.found) {
        lock_acquire(&lock);
        module = find_or_keep(search.found);
        lock_release(&lock);
    }
    if ((const void *)module != search.found)
        free(search.found);
    return (struct site_frame){.module = module, .offset = address - (module ? search.bias : 0)};
}

void modules_read(struct report_sites *into)
{
    into->modules = modules;
    into->module_count = atomic_load(&module_count);
}

void modules_after_fork(void)
{
    lock_release(&lock);
    atomic_store(&module_count, 0);
}
