/* What GPUSHIM_STACKS adds to a report: where allocations come from.
 *
 *   module  a program or shared library, as it was when the process ran
 *   frame   a call instruction in a module; `gpushim report` adds its function, file and line
 *   site    one allocation call reached by one stack, with its figures
 */
#ifndef GPUSHIM_REPORT_SITES_H
#define GPUSHIM_REPORT_SITES_H

#include "base/text.h"
#include "report/screen.h"

/* The `call` of the one site, with no frames, that stands for all those past a limit. */
#define OTHER_SITES "(other sites)"

struct site_module {
    const char *path;
    const char *build; /* build_id.h */
    size_t index;      /* in the report's list */
};

struct site_frame {
    const struct site_module *module; /* null for code in no file; `offset` is then its address */
    uint64_t offset;
    const char *function; /* these two are null where unknown */
    const char *file;
    uint64_t line;
};

/* By field and JSON key. */
#define SITE_FIGURES(X) \
    X(count) X(bytes) X(allocate_ns) X(free_ns) X(bytes_at_peak) X(unfreed_blocks) X(unfreed_bytes)
#define SITE_FIELD(name) uint64_t name;

struct site {
    const char *call;
    const struct site_frame *frames; /* the innermost first */
    size_t frame_count;
    SITE_FIGURES(SITE_FIELD)
};

struct report_sites {
    bool present;
    uint64_t untracked_blocks;
    const struct site_module *const *modules;
    size_t module_count;
    const struct site *sites;
    size_t count;
};

/* The frame to name a site by: the first outside the headers of C++ and CUDA, if there is one. */
size_t site_lead(const struct site *site);

/* As "file:line in function", with module and offset where there is no line. */
void site_frame_describe(struct text *out, const struct site_frame *frame, bool briefly);

void sites_write_tables(struct text *out, const struct report_sites *sites, struct screen screen);

#endif
