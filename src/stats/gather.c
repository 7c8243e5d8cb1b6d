#include "stats/gather.h"

#include "base/settings.h"
#include "stats/process.h"
#include "stats/roster.h"
#include "stats/stacks.h"
#include "stats/stats.h"

#include <string.h>

#define MOST_CARDS 32
#define CARD_NAME_SIZE 256

static struct report_setting settings_in_force[SETTING_COUNT];

static struct {
    atomic_int driver_version;
    atomic_size_t claimed;
    atomic_bool ready[MOST_CARDS];
    char names[MOST_CARDS][CARD_NAME_SIZE];
} cards;

static struct storage {
    struct report report;
    const char *cards[MOST_CARDS];
    struct report_call calls[ROW_COUNT];
    struct histogram histograms[ROW_COUNT]; /* used from the front; the rest stays untouched */
    struct roster_view roster;
    struct stacks_view stacks;
} snapshot_storage, final_storage;

void gather_init(void)
{
    static char values[SETTING_COUNT * PATH_MAX]; /* used from the front */
    struct text text = text_in(values, sizeof values);
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        settings_in_force[i] = (struct report_setting){setting_table[i].name, values + text.length};
        setting_print(&text, &setting_table[i], &settings);
        text_add_bytes(&text, "", 1);
    }
}

static bool is_listed(const char *name, size_t among)
{
    for (size_t i = 0; i < among; i++)
        if (atomic_load(&cards.ready[i]) && strcmp(cards.names[i], name) == 0)
            return true;
    return false;
}

void gather_add_card(const char *name, int driver_version)
{
    atomic_store(&cards.driver_version, driver_version);
    if (!name || !*name || is_listed(name, MOST_CARDS))
        return;
    size_t slot = atomic_fetch_add(&cards.claimed, 1);
    if (slot >= MOST_CARDS)
        return;
    struct text copy = text_in(cards.names[slot], CARD_NAME_SIZE);
    text_add(&copy, name);
    atomic_store(&cards.ready[slot], true);
}

/* Two threads may have added one name at once. */
static size_t gather_cards(struct storage *storage)
{
    size_t count = 0;
    for (size_t i = 0; i < MOST_CARDS; i++)
        if (atomic_load(&cards.ready[i]) && !is_listed(cards.names[i], i))
            storage->cards[count++] = cards.names[i];
    return count;
}

/* Sorts by insertion, because qsort() may allocate. */
static size_t gather_calls(struct storage *storage)
{
    size_t count = 0;
    for (int row = 0; row < ROW_COUNT; row++) {
        struct histogram *histogram = &storage->histograms[count];
        stats_read(row, histogram);
        if (histogram->count == 0)
            continue;
        size_t at = count++;
        for (; at > 0 && storage->calls[at - 1].histogram->total_ns < histogram->total_ns; at--)
            storage->calls[at] = storage->calls[at - 1];
        storage->calls[at] = (struct report_call){stats_row_name(row),
                                                  row_kind_name(stats_row_kind(row)), histogram};
    }
    return count;
}

const struct report *gather_report(const struct pool_figures *pool, bool complete)
{
    struct storage *storage = complete ? &final_storage : &snapshot_storage;
    storage->report = (struct report){
        .complete = complete,
        .process = {.pid = this_process.pid,
                    .rank = settings.rank,
                    .host = this_process.host,
                    .job = this_process.job,
                    .start_ticks = this_process.start_ticks,
                    .started_unix_ns = this_process.started_unix_ns,
                    .wall_ns = clock_now_ns() - this_process.started_ns,
                    .reset_ns = atomic_load(&this_process.reset_ns),
                    .command = this_process.command},
        .driver_version = atomic_load(&cards.driver_version),
        .cards = storage->cards,
        .card_count = gather_cards(storage),
        .settings = settings_in_force,
        .setting_count = SETTING_COUNT,
        .calls = storage->calls,
        .call_count = gather_calls(storage),
        .pool = *pool,
        .activity = roster_read(&storage->roster, complete),
    };
    if (settings.stacks)
        storage->report.sites = stacks_read(&storage->stacks);
    return &storage->report;
}
