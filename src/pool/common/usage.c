#include "pool/common/usage.h"

/* How many figures may be read for the sake of exact peaks, between two renewals. */
#define ALLOWANCE 50000

/* Adding up this few, with no ceiling to lower, is too cheap to count. */
#define FEW 8

POOL_STATE static _Atomic(struct usage *) usages;
POOL_STATE static _Atomic uint64_t spent;

void usage_register(struct usage *usage, struct ledger *ledger)
{
    usage->ledger = ledger;
    usage->next = atomic_load(&usages);
    while (!atomic_compare_exchange_weak(&usages, &usage->next, usage))
        continue;
}

static bool lower_other_ceilings(const struct usage *except)
{
    bool lowered = false;

    for (struct usage *usage = atomic_load(&usages); usage; usage = usage->next) {
        uint64_t live = PEEK(usage->live);

        if (usage != except && PEEK(usage->ceiling) > live) {
            POKE(usage->ceiling, live);
            lowered = true;
        }
    }
    return lowered;
}

void usage_find_peak(struct usage *usage)
{
    uint64_t total = 0;
    uint64_t in_ledger = 0;
    uint64_t count = 0;

    for (struct usage *other = atomic_load(&usages); other; other = other->next, count++) {
        uint64_t live = PEEK(other->live);

        total += live;
        in_ledger += other->ledger == usage->ledger ? live : 0;
    }

    /* The figures were not read at one instant, so their sum may be more than ever was. */
    total = smaller(total, PEEK(total_ledger.peak_reserved));
    uint64_t live = PEEK(usage->live);
    uint64_t room = smaller(atomic_raise(&total_ledger.peak_live, total) - total,
                            atomic_raise(&usage->ledger->peak_live, in_ledger) - in_ledger);
    if (PEEK(spent) >= ALLOWANCE)
        room += live / 128;
    else if (lower_other_ceilings(usage) || count > FEW)
        atomic_fetch_add(&spent, count);
    POKE(usage->ceiling, live + room);
}

void usage_renew_allowance(void)
{
    POKE(spent, 0);
}

uint64_t ledger_live(const struct ledger *ledger)
{
    uint64_t live = 0;

    for (struct usage *usage = atomic_load(&usages); usage; usage = usage->next)
        if (ledger == &total_ledger || usage->ledger == ledger)
            live += PEEK(usage->live);
    return live;
}

void ledger_reset_peaks(struct ledger *ledger)
{
    atomic_store(&ledger->peak_live, ledger_live(ledger));
    atomic_store(&ledger->peak_reserved, atomic_load(&ledger->reserved));
    lower_other_ceilings(NULL);
}
