/* Call sites as text: four short rankings, and then the stack of each site in them. */
#include "report/sites.h"

#include "report/readable.h"

#include <inttypes.h>
#include <string.h>

#define TOP 5
#define FRAMES_SHOWN 6
#define COLUMNS 11
#define LABEL_COLUMNS 7

static uint64_t by_count(const struct site *site)
{
    return site->count;
}

static uint64_t by_time(const struct site *site)
{
    return site->allocate_ns + site->free_ns;
}

static uint64_t by_peak(const struct site *site)
{
    return site->bytes_at_peak;
}

static uint64_t by_unfreed(const struct site *site)
{
    return site->unfreed_bytes;
}

static const struct ranking {
    const char *title;
    uint64_t (*weight)(const struct site *site);
} rankings[] = {
    {"call sites by count", by_count},
    {"call sites by time", by_time},
    {"call sites by bytes at the peak", by_peak},
    {"blocks never freed", by_unfreed},
};

/* Sites are numbered from 1 in the order of their first mention. */
struct mentions {
    const struct site *sites[TOP * COUNT_OF(rankings)];
    size_t count;
};

static size_t mention(struct mentions *mentions, const struct site *site)
{
    for (size_t i = 0; i < mentions->count; i++)
        if (mentions->sites[i] == site)
            return i + 1;
    mentions->sites[mentions->count++] = site;
    return mentions->count;
}

static bool is_in_library_header(const struct site_frame *frame)
{
    static const char *const folders[] = {"/include/c++/", "/include/cccl/", "/include/thrust/",
                                          "/include/cub/", "/include/cuda/"};
    for (size_t i = 0; frame->file && i < COUNT_OF(folders); i++)
        if (strstr(frame->file, folders[i]))
            return true;
    return false;
}

size_t site_lead(const struct site *site)
{
    for (size_t i = 0; i < site->frame_count; i++)
        if (!is_in_library_header(&site->frames[i]))
            return i;
    return 0;
}

static void add_path(struct text *out, const char *path, bool briefly)
{
    const char *slash = briefly ? strrchr(path, '/') : NULL;
    text_add(out, slash ? slash + 1 : path);
}

void site_frame_describe(struct text *out, const struct site_frame *frame, bool briefly)
{
    if (frame->file) {
        add_path(out, frame->file, briefly);
        text_printf(out, ":%" PRIu64, frame->line);
    } else {
        add_path(out, frame->module ? frame->module->path : "", briefly);
        text_printf(out, "%s0x%" PRIx64, frame->module ? "+" : "", frame->offset);
    }
    if (!frame->function)
        return;
    text_add(out, " in ");
    text_add(out, briefly ? readable_kernel(frame->function).text : frame->function);
}

static void add_frame(struct text *out, const struct site_frame *frame, size_t columns, bool utf8)
{
    char buffer[512];
    struct text words = text_in(buffer, sizeof buffer);
    site_frame_describe(&words, frame, true);
    text_add_printable(out, words.data, utf8, columns);
    text_add(out, "\n");
}

/* Fills `top`, the heaviest first, and returns how many sites have any weight. */
static size_t rank(const struct report_sites *sites, const struct ranking *ranking,
                   const struct site *top[TOP + 1])
{
    size_t count = 0;
    for (const struct site *site = sites->sites; site < sites->sites + sites->count; site++) {
        if (ranking->weight(site) == 0)
            continue;
        size_t at = count < TOP ? count : TOP;
        for (; at > 0 && ranking->weight(top[at - 1]) < ranking->weight(site); at--)
            top[at] = top[at - 1];
        top[at] = site;
        count++;
    }
    return count;
}

static void add_row(struct text *out, const struct site *site, const struct ranking *ranking,
                    size_t number, struct screen screen)
{
    bool unfreed = ranking->weight == by_unfreed;
    readable_add_right(out, readable_short_count(unfreed ? site->unfreed_blocks : site->count),
                       COLUMNS);
    readable_add_right(out,
                       unfreed ? readable_bytes(site->unfreed_bytes)
                               : readable_duration(by_time(site), screen.utf8),
                       COLUMNS);
    readable_add_right(out, readable_bytes(site->bytes_at_peak), COLUMNS);
    text_printf(out, "  #%-*zu", LABEL_COLUMNS - 3, number);
    if (site->frame_count > 0)
        add_frame(out, &site->frames[site_lead(site)],
                  screen.columns - 3UL * COLUMNS - LABEL_COLUMNS, screen.utf8);
    else
        text_add(out, "no stack\n");
}

static void add_ranking(struct text *out, const struct report_sites *sites,
                        const struct ranking *ranking, struct mentions *mentions,
                        struct screen screen)
{
    const struct site *top[TOP + 1];
    size_t count = rank(sites, ranking, top);
    bool unfreed = ranking->weight == by_unfreed;
    if (count == 0) {
        text_printf(out, "\n%s: none\n", ranking->title);
        return;
    }
    text_printf(out, "\n%*s%*s%*s  %s", COLUMNS, unfreed ? "blocks" : "count", COLUMNS,
                unfreed ? "bytes" : "time", COLUMNS, "at peak", ranking->title);
    if (count > TOP)
        text_printf(out, " (%d of %s)", TOP, readable_count(count).text);
    text_add(out, "\n");
    readable_add_rule(out, screen);
    for (size_t i = 0; i < count && i < TOP; i++)
        add_row(out, top[i], ranking, mention(mentions, top[i]), screen);
}

static void add_stack(struct text *out, const struct site *site, size_t number,
                      struct screen screen)
{
    size_t first = site_lead(site);
    text_printf(out, "#%-3zu", number);
    text_add_printable(out, site->call, screen.utf8, screen.columns - 4);
    text_add(out, "\n");
    for (size_t i = first; i < site->frame_count && i < first + FRAMES_SHOWN; i++) {
        text_add(out, "      ");
        add_frame(out, &site->frames[i], screen.columns - 6, screen.utf8);
        if (site->frames[i].function && strcmp(site->frames[i].function, "main") == 0)
            break;
    }
}

void sites_write_tables(struct text *out, const struct report_sites *sites, struct screen screen)
{
    struct mentions mentions = {.count = 0};
    if (sites->count == 0)
        return;
    for (size_t i = 0; i < COUNT_OF(rankings); i++)
        add_ranking(out, sites, &rankings[i], &mentions, screen);
    text_add(out, "\n");
    for (size_t i = 0; i < mentions.count; i++)
        add_stack(out, mentions.sites[i], i + 1, screen);
    if (sites->untracked_blocks > 0)
        text_printf(out, "\n%s blocks past the limit are not in the peak or the unfreed.\n",
                    readable_count(sites->untracked_blocks).text);
}
