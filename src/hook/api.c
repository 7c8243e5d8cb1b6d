/* What include/gpushim.h calls. These names and types are fixed for all later releases. */
#include <errno.h>
#include <string.h>

#include "base/io.h"
#include "hook/lookup/loader.h"
#include "hook/process.h"
#include "pool/pool.h"
#include "stats/dump.h"

EXPORT int gpushim_v1_active(void)
{
    return loader_precedes_libc();
}

#define NAME_SCALAR(field, words) {#field, pool->field},
#define NAME_REUSE(id, key, words) {"reuse." key, pool->reuse[id]},
#define NAME_FORWARDED(id, key, words) {"forwarded." key, pool->forwarded[id]},

static int pick_figure(const struct pool_figures *pool, const char *name, uint64_t *value)
{
    const struct {
        const char *name;
        uint64_t value;
    } figures[] = {POOL_SCALARS(NAME_SCALAR) REUSE_KINDS(NAME_REUSE)
                       FORWARD_REASONS(NAME_FORWARDED)};

    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        if (strcmp(figures[i].name, name) == 0) {
            *value = figures[i].value;
            return 0;
        }
    }
    return ENOENT;
}

EXPORT int gpushim_v1_figure(const char *name, uint64_t *value)
{
    struct pool_figures pool;

    if (value)
        *value = 0;
    if (!name || !value)
        return EINVAL;
    pool_read_figures(&pool);
    return pick_figure(&pool, name, value);
}

EXPORT int gpushim_v1_trim(uint64_t *released_bytes)
{
    struct visit visit = visit_begin();
    uint64_t released = 0;
    bool done = !process_has_started() || pool_trim(&released);

    visit_end(visit);
    if (released_bytes)
        *released_bytes = released;
    return done ? 0 : EBUSY;
}

EXPORT int gpushim_v1_reset_histograms(void)
{
    if (process_has_started())
        dump_reset_histograms();
    return 0;
}

EXPORT int gpushim_v1_write_report(const char *path)
{
    struct pool_figures pool;

    if (!process_has_started())
        return ENODATA;
    pool_read_figures(&pool);
    return dump_on_request(&pool, path);
}
