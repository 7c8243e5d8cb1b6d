#include "pool/common/ledger.h"

#include "base/clock.h"
#include "pool/observe.h"

/* Both are bounded, since a change may be stuck in the driver behind a full queue. */
#define READER_PATIENCE_NS (1 * NS_PER_S)
#define CHANGE_PATIENCE_NS (20 * NS_PER_MS)

POOL_STATE struct ledger total_ledger;

static void add_reserved(struct ledger *ledger, uint64_t bytes)
{
    atomic_raise(&ledger->peak_reserved, atomic_fetch_add(&ledger->reserved, bytes) + bytes);
}

void ledger_reserve(struct ledger *ledger, CUdeviceptr address, uint64_t bytes)
{
    add_reserved(ledger, bytes);
    add_reserved(&total_ledger, bytes);
    pool_tell(NEWS_GROWTH, address, bytes);
}

void ledger_unreserve(struct ledger *ledger, CUdeviceptr address, uint64_t bytes)
{
    atomic_fetch_sub(&ledger->reserved, bytes);
    atomic_fetch_sub(&total_ledger.reserved, bytes);
    pool_tell(NEWS_RELEASE, address, bytes);
}

void ledger_change_begin(struct ledger *ledger)
{
    uint64_t start = PEEK(ledger->kept_waiting) ? clock_now_ns() : 0;
    unsigned round = 0;

    while (start && PEEK(ledger->kept_waiting) && clock_now_ns() - start < CHANGE_PATIENCE_NS)
        lock_pause(&round);
    atomic_fetch_add(&ledger->changes_begun, 1);
}

void ledger_change_end(struct ledger *ledger)
{
    atomic_fetch_add(&ledger->changes_ended, 1);
}

static bool try_to_run(const struct ledger *ledger, bool (*step)(void *), void *argument)
{
    uint64_t ended = atomic_load(&ledger->changes_ended);

    return !step(argument) || atomic_load(&ledger->changes_begun) == ended;
}

void ledger_between_changes(struct ledger *ledger, bool (*step)(void *), void *argument)
{
    if (try_to_run(ledger, step, argument))
        return;

    uint64_t start = clock_now_ns();
    unsigned round = 0;
    atomic_fetch_add(&ledger->kept_waiting, 1);
    while (!try_to_run(ledger, step, argument) && clock_now_ns() - start < READER_PATIENCE_NS)
        lock_pause(&round);
    atomic_fetch_sub(&ledger->kept_waiting, 1);
}
