#include "profile/records.h"

#include "base/hash.h"
#include "base/lock.h"
#include "launch/name.h"
#include "profile/cupti.h"
#include "stats/roster.h"

#include <stdlib.h>

struct fill {
    uint64_t key;
    uint64_t count;
    UT_hash_handle hh;
};

static struct fill *fills;
static struct lock fills_lock;

static struct fill *add_fill(uint64_t key)
{
    struct fill *fill = calloc(1, sizeof *fill);
    if (!fill)
        return NULL;
    fill->key = key;
    HASH_ADD(hh, fills, key, sizeof key, fill);
    if (fill->hh.tbl)
        return fill;
    free(fill);
    return NULL;
}

/* Returns false if there was no such fill to take away. */
static bool count_fill(unsigned char value, uint64_t size, int change)
{
    uint64_t key = size << 8 | value;
    struct fill *fill;
    lock_acquire(&fills_lock);
    HASH_FIND(hh, fills, &key, sizeof key, fill);
    if (!fill && change > 0)
        fill = add_fill(key);
    bool counted = fill != NULL;
    if (fill && (fill->count += (uint64_t)change) == 0) {
        HASH_DEL(fills, fill);
        free(fill);
    }
    lock_release(&fills_lock);
    return counted;
}

void records_expect_fill(unsigned char value, size_t size, int change)
{
    count_fill(value, size, change);
}

static const char *direction_of(enum copy_route route)
{
    switch (route) {
    case COPY_HTOD:
    case COPY_HTOA:
        return "host to device";
    case COPY_DTOH:
    case COPY_ATOH:
        return "device to host";
    case COPY_DTOD:
    case COPY_DTOA:
    case COPY_ATOD:
    case COPY_ATOA:
        return "device to device";
    case COPY_HTOH:
        return "host to host";
    case COPY_PTOP:
        return "peer to peer";
    default:
        return section_words[SECTION_COPIES].other;
    }
}

static void add_work(struct activity_row *row, struct gpu_work work)
{
    if (work.start_ns == 0 || work.end_ns < work.start_ns)
        roster_add_lost(1);
    else
        roster_add_work(row, work);
}

static void add_kernel(const struct kernel_record *record)
{
    add_work(roster_kernel(record->name ? record->name : UNNAMED_KERNEL, launch_demangle),
             (struct gpu_work){record->device, record->start, record->end, 0});
}

static void add_memory(const struct memory_record *record, const char *name)
{
    add_work(roster_row(SECTION_COPIES, name),
             (struct gpu_work){record->device, record->start, record->end, record->bytes});
}

void records_add(const void *record)
{
    const struct memory_record *memory = record;
    switch (*(const uint32_t *)record) {
    case RECORD_KERNEL:
        add_kernel(record);
        break;
    case RECORD_COPY:
    case RECORD_PEER_COPY:
        add_memory(memory, direction_of(memory->route));
        break;
    case RECORD_MEMSET:
        if (!count_fill((unsigned char)memory->value, memory->bytes, -1))
            add_memory(memory, "memset");
        break;
    default:
        break;
    }
}
