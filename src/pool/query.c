/* Answers about addresses and driver pools, as the driver would give them without the pool. */
#include "pool/async/arena.h"
#include "pool/gate/gate.h"
#include "pool/idle/trim.h"
#include "pool/observe.h"
#include "pool/whole/barrier.h"
#include "pool/whole/registry.h"

/* Far above the driver's own buffer ids, which count up from 1. */
#define FIRST_ID (1ULL << 48)

POOL_STATE static _Atomic uint64_t ids_given;

static struct pool_range live_range(CUdeviceptr base, uint64_t size, uint64_t *id)
{
    if (!*id)
        *id = FIRST_ID + atomic_fetch_add(&ids_given, 1);
    return (struct pool_range){RANGE_LIVE, base, size, *id};
}

struct question {
    CUdeviceptr address;
    bool exporting;
    struct pool_range range;
};

static void ask_block(struct whole *block, void *argument)
{
    struct question *question = argument;

    question->range.state = RANGE_UNUSED;
    if (atomic_load(&block->state) != WHOLE_LIVE ||
        question->address - block->address >= block->requested)
        return;
    question->range = live_range(block->address, block->requested, &block->id);
    block->exported |= question->exporting;
}

/* Twice, because a block that is taken for a foreign one could be exported and then reused. */
static bool find_base(CUdeviceptr address, CUdeviceptr *base)
{
    size_t size;
    CUresult result = device.address_range(base, &size, address);

    if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_FOUND)
        result = device.address_range(base, &size, address);
    return result == CUDA_SUCCESS;
}

static struct pool_range ask_blocks(CUdeviceptr address, bool exporting)
{
    struct question question = {address, exporting, {.state = RANGE_FOREIGN}};
    CUdeviceptr base;

    gate_settled_halts();
    if (PEEK(whole_ledger.reserved) && !registry_visit(address, ask_block, &question) &&
        find_base(address, &base))
        registry_visit(base, ask_block, &question);
    return question.range;
}

struct pool_range pool_range_of(CUdeviceptr address)
{
    struct arena *arena = segment_map_find(address);
    struct thread *self = arena ? thread_self() : NULL;

    if (!self)
        return ask_blocks(address, false);

    arena_lock(arena, self);
    struct block *block = arena_find_within(arena, address);
    struct pool_range range = block ? live_range(block->address, block->requested, &block->id)
                                    : (struct pool_range){.state = RANGE_UNUSED};
    arena_unlock(arena, self);
    return range;
}

void pool_exporting(CUdeviceptr address)
{
    struct pool_range range = ask_blocks(address, true);

    pool_tell(NEWS_EXPORT, range.state == RANGE_LIVE ? range.base : address, 0);
    if (range.state == RANGE_LIVE)
        barriers_finish(thread_self());
}

/* A counter that takes both the driver's figure and the ledger's, so is handled between changes. */
struct counter {
    CUmemoryPool pool;
    struct ledger *ledger;
    cuuint64_t bytes;
    CUresult result;
};

/* The driver counts whole segments as used, beside whatever was forwarded to it. */
static bool read_use(void *argument)
{
    struct counter *use = argument;

    use->result = device.pool_attribute(use->pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &use->bytes);
    use->bytes -= smaller(atomic_load(&use->ledger->reserved), use->bytes);
    use->bytes += ledger_live(use->ledger);
    return use->result == CUDA_SUCCESS;
}

static bool read_peak(void *argument)
{
    struct counter *peak = argument;
    cuuint64_t most = 0;

    if (!read_use(peak))
        return false;
    peak->result = device.pool_attribute(peak->pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &most);
    most -= smaller(atomic_load(&peak->ledger->peak_reserved), most);
    peak->bytes = larger(most, larger(peak->bytes, PEEK(peak->ledger->peak_live)));
    return peak->result == CUDA_SUCCESS;
}

static CUresult read_counter(CUmemoryPool pool, struct source *source, bool (*read)(void *),
                             cuuint64_t *bytes)
{
    struct counter counter = {pool, &source->ledger, 0, CUDA_SUCCESS};

    ledger_between_changes(counter.ledger, read, &counter);
    if (counter.result == CUDA_SUCCESS)
        *bytes = counter.bytes;
    return counter.result;
}

CUresult pool_source_attribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value)
{
    /* A default pool becomes a source at its first request, which another thread may be making. */
    if (!value || !source_find(pool)) {
        CUresult result = device.pool_attribute(pool, attribute, value);

        if (result != CUDA_SUCCESS || !value || !source_find(pool))
            return result;
    }

    struct source *source = source_find(pool);
    if (source && attribute == CU_MEMPOOL_ATTR_USED_MEM_CURRENT)
        return read_counter(pool, source, read_use, value);
    if (source && attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH)
        return read_counter(pool, source, read_peak, value);
    if (source && attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT)
        trim_source_as_driver_would(source);
    return device.pool_attribute(pool, attribute, value);
}

struct reset {
    struct counter peak;
    pool_attribute_setter *set;
};

static bool reset_peak(void *argument)
{
    struct reset *reset = argument;
    struct counter *peak = &reset->peak;

    peak->result = reset->set(peak->pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &peak->bytes);
    if (peak->result == CUDA_SUCCESS)
        ledger_reset_peaks(peak->ledger);
    return peak->result == CUDA_SUCCESS;
}

CUresult pool_source_reset_peak(CUmemoryPool pool, cuuint64_t *value, pool_attribute_setter *set)
{
    struct source *source = value ? source_find(pool) : NULL;

    if (!source)
        return set(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, value);

    struct reset reset = {{pool, &source->ledger, *value, CUDA_SUCCESS}, set};
    ledger_between_changes(&source->ledger, reset_peak, &reset);
    return reset.peak.result;
}
