#include "stats/sibling.h"

#include "base/clock.h"
#include "base/quantity.h"
#include "base/settings.h"
#include "report/report.h"
#include "stats/process.h"

#include <string.h>

/* Where there is no telling whether a writer belongs to this job, this recent a one is taken to. */
#define RECENT_NS (60 * NS_PER_S)

/* Only the library's own layout needs to be read: a report that was edited has no live owner. */
static const char *value_of(const char *head, const char *key)
{
    char buffer[32];
    struct text label = text_in(buffer, sizeof buffer);
    text_printf(&label, "\"%s\": ", key);
    const char *found = strstr(head, label.data);
    return found ? found + label.length : "";
}

static uint64_t number_of(const char *head, const char *key)
{
    const char *digits = value_of(head, key);
    uint64_t number;
    return quantity_read_digits(&digits, &number) ? number : AUTHOR_UNKNOWN;
}

static bool string_is(const char *head, const char *key, const char *expected)
{
    const char *value = value_of(head, key);
    size_t length = strlen(expected);
    return *value == '"' && strncmp(value + 1, expected, length) == 0 && value[length + 1] == '"';
}

bool sibling_wrote(const struct author *author)
{
    if (author->same_host && author->pid == (uint64_t)this_process.pid &&
        author->started_unix_ns == this_process.started_unix_ns)
        return false;
    if (author->same_host && author->same_job)
        return true;

    uint64_t written = author->written_unix_ns, now = clock_unix_ns();
    bool recent = (written < now ? now - written : written - now) < RECENT_NS;
    bool written_in_our_time = written >= this_process.loaded_unix_ns && (written <= now || recent);
    bool other_rank = author->rank != AUTHOR_UNKNOWN && settings.rank != NO_RANK &&
                      author->rank != (uint64_t)settings.rank;
    if (written_in_our_time || (other_rank && recent))
        return true;
    if (author->finished)
        return false;
    return author->same_host ? process_is_running((int)author->pid, author->start_ticks) : recent;
}

bool sibling_owns(const char *head)
{
    uint64_t started = number_of(head, "started_unix_ns"), wall = number_of(head, "wall_ns");
    if (!string_is(head, "format", REPORT_FORMAT) || started == AUTHOR_UNKNOWN ||
        wall == AUTHOR_UNKNOWN)
        return false;
    return sibling_wrote(&(struct author){
        .pid = number_of(head, "pid"),
        .rank = number_of(head, "rank"),
        .start_ticks = number_of(head, "start_ticks"),
        .started_unix_ns = started,
        .written_unix_ns = started + wall,
        .same_host = string_is(head, "host", this_process.host),
        .same_job = string_is(head, "job", this_process.job),
        .finished = strncmp(value_of(head, "complete"), "true", strlen("true")) == 0,
    });
}
