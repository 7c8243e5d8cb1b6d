#include "cli/input/symbols.h"

#ifdef HAVE_ELFUTILS_LIBDWFL_H

#include "cli/memory.h"
#include "report/build_id.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define LIBDW_CALLS(X)              \
    X(dwfl_begin)                   \
    X(dwfl_end)                     \
    X(dwfl_report_elf)              \
    X(dwfl_report_end)              \
    X(dwfl_module_build_id)         \
    X(dwfl_module_addrname)         \
    X(dwfl_module_nextcu)           \
    X(dwfl_standard_find_debuginfo) \
    X(dwarf_haspc)                  \
    X(dwarf_getsrc_die)             \
    X(dwarf_linesrc)                \
    X(dwarf_lineno)                 \
    X(dwarf_child)                  \
    X(dwarf_siblingof)              \
    X(dwarf_tag)                    \
    X(dwarf_attr_integrate)         \
    X(dwarf_formstring)             \
    X(dwarf_formudata)              \
    X(dwarf_getsrcfiles)            \
    X(dwarf_filesrc)

#define MOST_NESTING 256

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `name`
#define DECLARE(name) __typeof__(name) *name;
#define LOAD(name) complete &= (dw.name = (__typeof__(name) *)dlsym(library, #name)) != NULL;

static struct {
    LIBDW_CALLS(DECLARE)
} dw;

static char *(*demangle)(const char *symbol, char *buffer, size_t *length, int *status);

struct symbols {
    Dwfl *session;
    Dwfl_Module *module;
    struct strings names;
};

const char *symbols_obstacle(void)
{
    void *library = dlopen("libdw.so.1", RTLD_LAZY);
    bool complete = true;
    if (!library)
        return "libdw.so.1 is not installed (Debian: libdw1)";
    LIBDW_CALLS(LOAD)
    library = dlopen("libstdc++.so.6", RTLD_LAZY);
    demangle = library ? (__typeof__(demangle))dlsym(library, "__cxa_demangle") : NULL;
    return complete ? NULL : "libdw.so.1 is too old";
}

void symbols_close(struct symbols *symbols)
{
    if (!symbols)
        return;
    dw.dwfl_end(symbols->session);
    strings_free(&symbols->names);
    free(symbols);
}

static bool is_same_build(Dwfl_Module *module, const struct stat *file, const char *wanted)
{
    char buffer[BUILD_ID_SIZE];
    struct text build = text_in(buffer, sizeof buffer);
    const unsigned char *bits;
    GElf_Addr address;
    int length = dw.dwfl_module_build_id(module, &bits, &address);
    if (length > 0)
        build_id_from_note(&build, bits, (size_t)length);
    else
        build_id_from_file(&build, file);
    return strcmp(build.data, wanted) == 0;
}

struct symbols *symbols_open(const struct site_module *module, const char **why)
{
    static Dwfl_Callbacks callbacks;
    struct stat file;
    /* The path comes from a report, and to open a device or a pipe is not harmless. */
    bool is_file = stat(module->path, &file) == 0 && S_ISREG(file.st_mode);
    int fd = is_file ? open(module->path, O_RDONLY | O_CLOEXEC) : -1;
    *why = "is missing or unreadable";
    if (fd < 0)
        return NULL;

    struct symbols *symbols = memory_zeroed(1, sizeof *symbols);
    callbacks.find_debuginfo = dw.dwfl_standard_find_debuginfo;
    symbols->session = dw.dwfl_begin(&callbacks);
    if (!symbols->session)
        memory_exhausted();
    symbols->module = dw.dwfl_report_elf(symbols->session, module->path, module->path, fd, 0, true);
    if (!symbols->module)
        close(fd);
    dw.dwfl_report_end(symbols->session, NULL, NULL);
    if (symbols->module && is_same_build(symbols->module, &file, module->build))
        return symbols;
    *why = "has changed since the run";
    symbols_close(symbols);
    return NULL;
}

static const char *readable_name(struct symbols *symbols, const char *symbol)
{
    if (!symbol)
        return NULL;
    int status;
    char *bare = string_format("%.*s", (int)strcspn(symbol, "@"), symbol);
    char *name =
        demangle && strncmp(bare, "_Z", 2) == 0 ? demangle(bare, NULL, NULL, &status) : NULL;
    strings_add(&symbols->names, "%s", name ? name : bare);
    free(name);
    free(bare);
    return symbols->names.items[symbols->names.count - 1];
}

static const char *name_of(struct symbols *symbols, Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    if (!dw.dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute) &&
        !dw.dwarf_attr_integrate(function, DW_AT_name, &attribute))
        return NULL;
    return readable_name(symbols, dw.dwarf_formstring(&attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dw.dwarf_formudata(dw.dwarf_attr_integrate(die, name, &attribute), &value);
    return value;
}

/* Not by the table of address ranges, which clang leaves out. */
static Dwarf_Die *unit_at(Dwfl_Module *module, uint64_t offset, Dwarf_Addr *address)
{
    Dwarf_Addr bias;
    for (Dwarf_Die *unit = NULL; (unit = dw.dwfl_module_nextcu(module, unit, &bias));) {
        *address = offset - bias;
        if (dw.dwarf_haspc(unit, *address) > 0)
            return unit;
    }
    return NULL;
}

/* Writes the inlined calls that cover the address, the innermost first, and counts them in *count.
 * Every scope is searched, since a lambda's code is described inside a function that lacks it. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the scopes, up to MOST_NESTING
static bool find_inlined(Dwarf_Die *scope, Dwarf_Addr address, size_t depth, Dwarf_Die *calls,
                         size_t *count)
{
    Dwarf_Die die;
    if (depth == MOST_NESTING || dw.dwarf_child(scope, &die) != 0)
        return false;
    do {
        bool is_inlined = dw.dwarf_tag(&die) == DW_TAG_inlined_subroutine;
        bool covers = dw.dwarf_haspc(&die, address) > 0;
        if (is_inlined && !covers)
            continue;
        covers |= find_inlined(&die, address, depth + 1, calls, count);
        if (is_inlined)
            calls[(*count)++] = die;
        if (covers)
            return true;
    } while (dw.dwarf_siblingof(&die, &die) == 0);
    return false;
}

static void move_to_line(struct site_frame *place, Dwarf_Line *line)
{
    int number = 0;
    if (!line || dw.dwarf_lineno(line, &number) != 0 || number <= 0)
        return;
    place->file = dw.dwarf_linesrc(line, NULL, NULL);
    place->line = (uint64_t)number;
}

static void move_to_caller(struct site_frame *place, Dwarf_Die *unit, Dwarf_Die *call)
{
    Dwarf_Files *files;
    place->file = dw.dwarf_getsrcfiles(unit, &files, NULL) == 0
                      ? dw.dwarf_filesrc(files, number_of(call, DW_AT_call_file), NULL, NULL)
                      : NULL;
    place->line = number_of(call, DW_AT_call_line) & INT32_MAX;
}

size_t symbols_expand(struct symbols *symbols, struct site_frame place, struct site_frame *frames,
                      size_t room)
{
    Dwarf_Die calls[MOST_NESTING];
    Dwarf_Addr address;
    Dwarf_Die *unit = unit_at(symbols->module, place.offset, &address);
    size_t inlined = 0, count = 0;
    if (unit) {
        move_to_line(&place, dw.dwarf_getsrc_die(unit, address));
        find_inlined(unit, address, 0, calls, &inlined);
    }
    for (size_t i = 0; i < inlined; i++) {
        place.function = name_of(symbols, &calls[i]);
        if (count + 1 < room)
            frames[count++] = place;
        move_to_caller(&place, unit, &calls[i]);
    }
    place.function = readable_name(symbols, dw.dwfl_module_addrname(symbols->module, place.offset));
    frames[count] = place;
    return count + 1;
}

#else

const char *symbols_obstacle(void)
{
    return "this gpushim was built without libdw (Debian: libdw-dev)";
}

struct symbols *symbols_open(const struct site_module *module, const char **why)
{
    (void)module;
    *why = "cannot be read without libdw";
    return NULL;
}

void symbols_close(struct symbols *symbols)
{
    (void)symbols;
}

size_t symbols_expand(struct symbols *symbols, struct site_frame place, struct site_frame *frames,
                      size_t room)
{
    (void)symbols;
    (void)room;
    *frames = place;
    return 1;
}

#endif
