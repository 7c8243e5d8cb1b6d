#include "cli/input/resolve.h"

#include "cli/input/symbols.h"
#include "cli/output/terminal.h"

#include <string.h>

#define MOST_NOTES 8
#define PROGRESS_STEP 100

struct place_key {
    uint64_t module, offset;
};

/* Stacks share most of their frames, and naming one can mean a walk through a whole source file. */
struct place {
    struct place_key key;
    UT_hash_handle hh;
    size_t count;
    struct site_frame frames[];
};

struct opened {
    bool tried;
    struct symbols *symbols;
};

struct resolver {
    struct opened *modules;
    struct place *places;
    struct strings *notes;
};

static struct symbols *symbols_of(struct resolver *resolver, const struct site_module *module)
{
    struct opened *opened = &resolver->modules[module->index];
    const char *why;
    if (opened->tried)
        return opened->symbols;
    *opened = (struct opened){true, symbols_open(module, &why)};
    if (!opened->symbols && resolver->notes->count < MOST_NOTES)
        strings_add(resolver->notes, "%s %s, so its call sites are shown as offsets.", module->path,
                    why);
    return opened->symbols;
}

/* Null for a frame that is named already, or cannot be. */
static const struct place *place_of(struct resolver *resolver, const struct site_frame *frame)
{
    if (!frame->module || frame->function || frame->file || !symbols_of(resolver, frame->module))
        return NULL;
    struct place_key key = {frame->module->index, frame->offset};
    struct place *place;
    // NOLINTNEXTLINE(clang-analyzer-core.*): it takes the bytes of a whole word for unset
    HASH_FIND(hh, resolver->places, &key, sizeof key, place);
    if (place)
        return place;
    struct site_frame frames[SITES_MOST_FRAMES];
    size_t count =
        symbols_expand(symbols_of(resolver, frame->module), *frame, frames, COUNT_OF(frames));
    place = memory_zeroed(1, sizeof *place + count * sizeof *frames);
    place->key = key;
    place->count = count;
    memcpy(place->frames, frames, count * sizeof *frames);
    HASH_ADD(hh, resolver->places, key, sizeof key, place);
    return place;
}

/* The runtime's entry points, and its header's wrappers, like "cudaError cudaMalloc<int>(...)". */
static bool is_runtime_entry(const char *function)
{
    static const char *const entries[] = {"cudaMalloc",      "cudaMallocAsync",
                                          "cudaMallocPitch", "cudaMallocFromPoolAsync",
                                          "cudaMalloc3D",    "cudaMallocManaged"};
    if (strncmp(function, "cudaError ", strlen("cudaError ")) == 0)
        function += strlen("cudaError ");
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        size_t length = strlen(entries[i]);
        if (strncmp(function, entries[i], length) == 0 &&
            (strchr("<(.", function[length]) || strcmp(function + length, "_ptsz") == 0))
            return true;
    }
    return false;
}

/* Whatever an entry point called is the runtime's too, under any name. */
static size_t name_frames(struct resolver *resolver, const struct site *site,
                          struct site_frame frames[SITES_MOST_FRAMES])
{
    size_t count = 0;
    for (size_t i = 0; i < site->frame_count; i++) {
        const struct place *place = place_of(resolver, &site->frames[i]);
        const struct site_frame *named = place ? place->frames : &site->frames[i];
        for (size_t j = 0; j < (place ? place->count : 1); j++) {
            if (named[j].function && is_runtime_entry(named[j].function))
                count = 0;
            else if (count < SITES_MOST_FRAMES)
                frames[count++] = named[j];
        }
    }
    return count;
}

static void close_resolver(struct resolver *resolver, size_t module_count)
{
    RELEASE_EACH(resolver->places, free);
    for (size_t i = 0; i < module_count; i++)
        symbols_close(resolver->modules[i].symbols);
    free(resolver->modules);
}

void resolve_sites(struct record *record, struct strings *notes)
{
    const struct report_sites *raw = &record->report.sites;
    if (raw->count == 0)
        return;
    const char *obstacle = symbols_obstacle();
    if (obstacle) {
        strings_add(notes, "Call sites cannot be named here: %s.", obstacle);
        return;
    }

    struct resolver resolver = {memory_zeroed(raw->module_count + 1, sizeof(struct opened)), NULL,
                                notes};
    struct sites named = {.present = true, .untracked_blocks = raw->untracked_blocks};
    bool fits = true;
    for (size_t i = 0; i < raw->count && fits; i++) {
        struct site_frame frames[SITES_MOST_FRAMES];
        struct site site = raw->sites[i];
        site.frame_count = name_frames(&resolver, &site, frames);
        site.frames = frames;
        fits = sites_add_one(&named, &site);
        if (i % PROGRESS_STEP == PROGRESS_STEP - 1)
            progress_show(i + 1, raw->count, "call sites named");
    }
    progress_end();
    close_resolver(&resolver, raw->module_count);
    sites_free(fits ? &record->sites : &named);
    if (fits)
        record->sites = named;
    record_seal(record);
}
