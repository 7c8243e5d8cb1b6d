/* A map from a number to a record. The record's type starts with a struct entry. */
#ifndef GPUSHIM_CLI_TRACE_TABLE_H
#define GPUSHIM_CLI_TRACE_TABLE_H

#include "cli/memory.h"

#include <stdint.h>

struct entry {
    UT_hash_handle hh;
    uint64_t key;
};

/* All zeros is the empty one. It keeps its records in the order in which they came. */
struct table {
    struct entry *first;
};

void *table_find(const struct table *table, uint64_t key);

/* Both give a zeroed record for a new key. With table_add, the key must be new. */
void *table_add(struct table *table, uint64_t key, size_t size);
void *table_get(struct table *table, uint64_t key, size_t size);

void table_remove(struct table *table, void *record);
void table_free(struct table *table);

/* The body may remove `record`. */
// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are declared
#define TABLE_FOREACH(type, record, table)                      \
    for (type *record = (void *)(table)->first, *record##_next; \
         record && (record##_next = record->entry.hh.next, true); record = record##_next)
// NOLINTEND(bugprone-macro-parentheses)

#endif
