#include "pool/async/source.h"

#include "pool/observe.h"

POOL_STATE static struct lock sources_lock;
POOL_STATE static _Atomic(struct source *) sources;

struct source *source_find(CUmemoryPool pool)
{
    for (struct source *source = atomic_load(&sources); pool && source; source = source->next)
        if (atomic_load(&source->handle) == pool)
            return source;
    return NULL;
}

static struct source *vacant_record(CUdevice ordinal)
{
    for (struct source *source = atomic_load(&sources); source; source = source->next)
        if (!source_is_open(source) && source->ordinal == ordinal &&
            atomic_load(&source->ledger.reserved) == 0)
            return source;

    struct source *source = calloc(1, sizeof *source);
    if (source) {
        source->ordinal = ordinal;
        source->next = atomic_load(&sources);
        atomic_store(&sources, source);
    }
    return source;
}

static void source_add(CUmemoryPool pool, CUdevice ordinal)
{
    lock_acquire(&sources_lock);
    struct source *source = source_find(pool) ? NULL : vacant_record(ordinal);
    if (source) {
        ledger_reset_peaks(&source->ledger);
        atomic_store(&source->handle, pool);
    }
    lock_release(&sources_lock);
}

bool source_is_default(CUmemoryPool pool, CUdevice ordinal)
{
    CUmemoryPool default_pool;

    return device.default_pool(&default_pool, ordinal) == CUDA_SUCCESS && pool == default_pool;
}

struct source *source_for(CUmemoryPool pool, CUdevice ordinal)
{
    if (!pool && device.current_pool(&pool, ordinal) != CUDA_SUCCESS)
        return NULL;
    if (!source_find(pool) && source_is_default(pool, ordinal))
        source_add(pool, ordinal);

    struct source *source = source_find(pool);
    return source && source->ordinal == ordinal ? source : NULL;
}

/* The size limit, the usage and whatever comes next all lie in what was once reserved space. */
static bool is_plain(const CUmemPoolProps *properties)
{
    const unsigned char *rest = (const unsigned char *)(&properties->win32SecurityAttributes + 1);

    for (; rest < (const unsigned char *)(properties + 1); rest++)
        if (*rest)
            return false;
    return properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED &&
           properties->handleTypes == CU_MEM_HANDLE_TYPE_NONE &&
           properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE;
}

void pool_source_created(CUmemoryPool pool, const CUmemPoolProps *properties)
{
    if (!is_plain(properties))
        return;
    source_add(pool, properties->location.id);
    pool_tell(NEWS_SOURCE_CREATED, (uintptr_t)pool, (uint64_t)properties->location.id);
}
