/* A record's call sites. Those with one call and one stack are one site, whose figures add up. */
#ifndef GPUSHIM_CLI_SITES_H
#define GPUSHIM_CLI_SITES_H

#include "cli/memory.h"
#include "report/sites.h"

/* Later sites share one more. */
#define SITES_MOST 100000
#define SITES_MOST_FRAMES 256

/* All zeros is the empty one, and is what sites_free() leaves. */
struct sites {
    bool present;
    uint64_t untracked_blocks;
    struct kept_module *modules;
    struct kept_site *sites;
    const struct site_module **module_list;
    struct site *site_list;
};

void sites_free(struct sites *sites);

/* Finds or adds it. */
const struct site_module *sites_module(struct sites *sites, const char *path, const char *build);

/* These copy what they are given. False if a figure would grow too large. */
bool sites_add_one(struct sites *sites, const struct site *site);
bool sites_add(struct sites *sum, const struct sites *part);

/* The view lasts until the sites change. */
void sites_seal(struct sites *sites, struct report_sites *view);

#endif
