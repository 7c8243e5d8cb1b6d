#include "fake_cupti.h"

#include "base/compiler.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define NOT_COMPATIBLE 14

// NOLINTNEXTLINE(bugprone-macro-parentheses): a parameter list cannot stand in more parentheses
#define DECLARE(field, symbol, parameters) EXPORT int symbol parameters;
CUPTI_FUNCTIONS(DECLARE)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool subscribed;
static _Atomic uint64_t enabled;
static atomic_size_t dropped;
static buffer_giver *give_buffer;
static buffer_taker *take_buffer;

static struct buffer {
    uint8_t *bytes;
    size_t size;
    size_t used;
    bool has_unfinished;
} current;

static bool acts(const char *way)
{
    const char *wanted = getenv("FAKE_CUPTI");
    return wanted && strcmp(wanted, way) == 0;
}

int cuptiSubscribe(void **subscriber, event_listener *listen, void *data)
{
    (void)listen, (void)data;
    *subscriber = &subscribed;
    return acts("taken") || atomic_exchange(&subscribed, true) ? COLLECT_TAKEN : COLLECT_OK;
}

int cuptiUnsubscribe(void *subscriber)
{
    atomic_store((atomic_bool *)subscriber, false);
    return COLLECT_OK;
}

int cuptiGetTimestamp(uint64_t *ns)
{
    *ns = FAKE_NOW_NS;
    return COLLECT_OK;
}

int cuptiGetResultString(int result, const char **words)
{
    *words = result == NOT_COMPATIBLE ? "CUPTI_ERROR_NOT_COMPATIBLE" : "CUPTI_ERROR_UNKNOWN";
    return COLLECT_OK;
}

int cuptiActivityRegisterCallbacks(buffer_giver *give, buffer_taker *take)
{
    pthread_mutex_lock(&mutex);
    give_buffer = give;
    take_buffer = take;
    pthread_mutex_unlock(&mutex);
    return COLLECT_OK;
}

int cuptiActivityEnable(int kind)
{
    if (acts("broken"))
        return NOT_COMPATIBLE;
    enabled |= 1ULL << kind;
    return COLLECT_OK;
}

int cuptiActivityDisable(int kind)
{
    enabled &= ~(1ULL << kind);
    return COLLECT_OK;
}

static void deliver(void)
{
    if (current.bytes)
        take_buffer(NULL, 0, current.bytes, current.size, current.used);
    current = (struct buffer){0};
}

int cuptiActivityFlushAll(uint32_t how)
{
    pthread_mutex_lock(&mutex);
    if (how == COLLECT_FLUSH_ALL || !current.has_unfinished)
        deliver();
    pthread_mutex_unlock(&mutex);
    return COLLECT_OK;
}

int cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, void **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(union fake_record) : buffer;
    if (next >= buffer + used)
        return COLLECT_NO_MORE;
    *record = next;
    return COLLECT_OK;
}

int cuptiActivityGetNumDroppedRecords(void *context, uint32_t stream, size_t *count)
{
    (void)context, (void)stream;
    *count = atomic_exchange(&dropped, 0);
    return COLLECT_OK;
}

static void add(union fake_record record)
{
    size_t most_records;
    if (!(enabled & 1ULL << record.kind))
        return;
    pthread_mutex_lock(&mutex);
    if (current.used + sizeof record > current.size) {
        deliver();
        give_buffer(&current.bytes, &current.size, &most_records);
    }
    memcpy(current.bytes + current.used, &record, sizeof record);
    current.used += sizeof record;
    current.has_unfinished |= record.kernel.end == 0;
    pthread_mutex_unlock(&mutex);
}

static void drop(size_t records)
{
    dropped += records;
}

static void shut_down(void)
{
    pthread_mutex_lock(&mutex);
    current.used = 0;
    pthread_mutex_unlock(&mutex);
}

EXPORT const struct fake_controls fake_controls = {add, drop, shut_down};
