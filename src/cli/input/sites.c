#include "cli/input/sites.h"

#include <inttypes.h>
#include <string.h>

struct kept_module {
    struct site_module module;
    char *key;
    UT_hash_handle hh;
};

struct kept_site {
    struct site site;
    char *key;
    UT_hash_handle hh;
};

static void free_site(struct kept_site *kept)
{
    for (size_t i = 0; i < kept->site.frame_count; i++) {
        free((char *)kept->site.frames[i].function);
        free((char *)kept->site.frames[i].file);
    }
    free((void *)kept->site.frames);
    free((char *)kept->site.call);
    free(kept->key);
    free(kept);
}

static void free_module(struct kept_module *kept)
{
    free((char *)kept->module.path);
    free((char *)kept->module.build);
    free(kept->key);
    free(kept);
}

void sites_free(struct sites *sites)
{
    RELEASE_EACH(sites->sites, free_site);
    RELEASE_EACH(sites->modules, free_module);
    free(sites->module_list);
    free(sites->site_list);
    *sites = (struct sites){0};
}

const struct site_module *sites_module(struct sites *sites, const char *path, const char *build)
{
    char *key = string_format("%zu %s%s", strlen(build), build, path);
    struct kept_module *kept;
    HASH_FIND_STR(sites->modules, key, kept);
    if (kept) {
        free(key);
        return &kept->module;
    }
    kept = memory_zeroed(1, sizeof *kept);
    kept->module =
        (struct site_module){string_copy(path), string_copy(build), HASH_COUNT(sites->modules)};
    kept->key = key;
    HASH_ADD_STR(sites->modules, key, kept);
    return &kept->module;
}

static const struct site_module *own_module(struct sites *sites, const struct site_module *module)
{
    return module ? sites_module(sites, module->path, module->build) : NULL;
}

static char *key_of(struct sites *sites, const struct site *site)
{
    char places[SITES_MOST_FRAMES * 40];
    struct text out = text_in(places, sizeof places);
    for (size_t i = 0; i < site->frame_count; i++) {
        const struct site_module *module = own_module(sites, site->frames[i].module);
        text_printf(&out, "%zx+%" PRIx64 " ", module ? module->index + 1 : 0,
                    site->frames[i].offset);
    }
    return string_format("%s:%s", places, site->call);
}

static struct site copy_stack(struct sites *sites, const struct site *site)
{
    struct site_frame *frames = memory_zeroed(site->frame_count + 1, sizeof *frames);
    for (size_t i = 0; i < site->frame_count; i++) {
        const struct site_frame *frame = &site->frames[i];
        frames[i] = (struct site_frame){own_module(sites, frame->module), frame->offset,
                                        frame->function ? string_copy(frame->function) : NULL,
                                        frame->file ? string_copy(frame->file) : NULL, frame->line};
    }
    return (struct site){
        .call = string_copy(site->call), .frames = frames, .frame_count = site->frame_count};
}

/* Null if the site is new, and there are `most` already. */
static struct site *find_or_add(struct sites *sites, const struct site *site, size_t most)
{
    char *key = key_of(sites, site);
    struct kept_site *kept;
    HASH_FIND_STR(sites->sites, key, kept);
    if (kept || HASH_COUNT(sites->sites) >= most) {
        free(key);
        return kept ? &kept->site : NULL;
    }
    kept = memory_zeroed(1, sizeof *kept);
    kept->site = copy_stack(sites, site);
    kept->key = key;
    HASH_ADD_STR(sites->sites, key, kept);
    return &kept->site;
}

#define ADD_FIGURE(name) fits &= (sum->name += site->name) <= INT64_MAX;

bool sites_add_one(struct sites *sites, const struct site *site)
{
    struct site *sum = find_or_add(sites, site, SITES_MOST);
    bool fits = true;
    if (!sum)
        sum = find_or_add(sites, &(struct site){.call = OTHER_SITES}, SIZE_MAX);
    SITE_FIGURES(ADD_FIGURE)
    return fits;
}

bool sites_add(struct sites *sum, const struct sites *part)
{
    sum->present |= part->present;
    sum->untracked_blocks += part->untracked_blocks;
    FOR_EACH(const struct kept_site, kept, part->sites)
        if (!sites_add_one(sum, &kept->site))
            return false;
    return sum->untracked_blocks <= INT64_MAX;
}

static int by_count(const struct kept_site *a, const struct kept_site *b)
{
    if (a->site.count != b->site.count)
        return a->site.count > b->site.count ? -1 : 1;
    return strcmp(a->key, b->key);
}

void sites_seal(struct sites *sites, struct report_sites *view)
{
    HASH_SORT(sites->sites, by_count);
    sites->module_list =
        memory_resize(sites->module_list, HASH_COUNT(sites->modules) + 1, sizeof(void *));
    sites->site_list =
        memory_resize(sites->site_list, HASH_COUNT(sites->sites) + 1, sizeof(struct site));
    *view = (struct report_sites){.present = sites->present,
                                  .untracked_blocks = sites->untracked_blocks,
                                  .modules = sites->module_list,
                                  .sites = sites->site_list};
    FOR_EACH(const struct kept_module, kept, sites->modules)
        sites->module_list[view->module_count++] = &kept->module;
    FOR_EACH(const struct kept_site, kept, sites->sites)
        sites->site_list[view->count++] = kept->site;
}
