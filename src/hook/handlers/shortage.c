#include "hook/handlers/shortage.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/settings.h"
#include "pool/observe.h"
#include "report/readable.h"

#define FIRST_SILENCE_NS (10 * NS_PER_S)

static _Atomic uint64_t silent_until_ns, silence_ns, unreported;

void shortage_init(void)
{
    POKE(silent_until_ns, 0);
    POKE(silence_ns, FIRST_SILENCE_NS);
    POKE(unreported, 0);
    pool_on_shortage = shortage_report;
}

static bool may_speak(void)
{
    if (settings.log != LOG_LEVEL_WARN)
        return settings.log > LOG_LEVEL_WARN;

    uint64_t now = clock_now_ns();
    uint64_t until = atomic_load(&silent_until_ns);
    if (now < until ||
        !atomic_compare_exchange_strong(&silent_until_ns, &until, now + PEEK(silence_ns)))
        return false;
    POKE(silence_ns, 2 * PEEK(silence_ns));
    return true;
}

static void describe(struct text *out, const struct pool_memory *memory)
{
    if (settings.pool)
        text_printf(out, "the pool holds %s live, %s idle and %s pinned",
                    readable_bytes(memory->live).text, readable_bytes(memory->idle).text,
                    readable_bytes(memory->pinned).text);
    else
        text_add(out, "the pool is off");
    if (memory->device_total)
        text_printf(out, "; device %d has %s free of %s", memory->ordinal,
                    readable_bytes(memory->device_free).text,
                    readable_bytes(memory->device_total).text);
    else
        text_add(out, "; the device's free memory is not known");
}

void shortage_report(const char *call, size_t size)
{
    if (!may_speak()) {
        atomic_fetch_add(&unreported, 1);
        return;
    }

    struct visit visit = visit_begin();
    struct pool_memory memory = pool_survey_memory();
    uint64_t earlier = atomic_exchange(&unreported, 0);
    char buffer[320];
    struct text details = text_in(buffer, sizeof buffer);

    describe(&details, &memory);
    if (earlier)
        text_printf(&details, " (%s more failed since the last message)",
                    readable_count(earlier).text);
    else if (settings.log == LOG_LEVEL_WARN)
        text_add(&details, " (GPUSHIM_LOG=info shows every failure)");
    log_warn("out of memory in %s of %s: %s", call, readable_bytes(size).text, details.data);
    visit_end(visit);
}
