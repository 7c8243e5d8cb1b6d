#include "cli/trace/table.h"

/* Addresses share their low bits, and uthash goes by those. */
static unsigned hash_of(uint64_t key)
{
    key *= 0x9e3779b97f4a7c15ULL;
    return (unsigned)((key ^ key >> 32) * 0x9e3779b97f4a7c15ULL >> 32);
}

void *table_find(const struct table *table, uint64_t key)
{
    struct entry *entry;
    unsigned hash = hash_of(key);
    HASH_FIND_BYHASHVALUE(hh, table->first, &key, sizeof key, hash, entry);
    return entry;
}

void *table_add(struct table *table, uint64_t key, size_t size)
{
    struct entry *entry = memory_zeroed(1, size);
    unsigned hash = hash_of(key);
    entry->key = key;
    HASH_ADD_BYHASHVALUE(hh, table->first, key, sizeof key, hash, entry);
    return entry;
}

void *table_get(struct table *table, uint64_t key, size_t size)
{
    void *record = table_find(table, key);
    return record ? record : table_add(table, key, size);
}

void table_remove(struct table *table, void *record)
{
    struct entry *entry = record;
    HASH_DELETE(hh, table->first, entry);
    free(entry);
}

void table_free(struct table *table)
{
    RELEASE_EACH(table->first, free);
}
