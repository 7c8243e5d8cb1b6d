/* A report as flat tables of named rows, which is how it is exported and compared. */
#ifndef GPUSHIM_CLI_TABLES_H
#define GPUSHIM_CLI_TABLES_H

#include "report/report.h"

enum table_kind {
    TABLE_CALLS,
    TABLE_KERNELS,  /* their time on the GPU */
    TABLE_LAUNCHES, /* by kernel */
    TABLE_COPIES,
    TABLE_RANGES,
    TABLE_RANGE_CALLS, /* named "range > call" */
    TABLE_COUNT,
};

#define TABLE_KEYS "calls|kernels|launches|copies|ranges|range_calls"

struct table_words {
    const char *key;
    const char *one;     /* "kernel" */
    const char *heading; /* of its column of names */
};

extern const struct table_words table_words[TABLE_COUNT];

/* Valid only during the visit, but for `kind` and `sparse`. */
struct table_row {
    const char *name;
    const char *kind;
    uint64_t count; /* never 0 */
    uint64_t total_ns;
    uint64_t bytes;
    const struct histogram *histogram; /* NULL in TABLE_RANGE_CALLS */
    const struct sparse *sparse;       /* what that was expanded from, if anything */
};

typedef void table_visitor(const struct table_row *row, void *context);

void table_visit(const struct report *report, enum table_kind table, table_visitor *visit,
                 void *context);

bool table_has(const struct report *report, enum table_kind table, const char *name);

/* Whether the report would have the table's rows if the program had done any such thing. */
bool table_was_recorded(const struct report *report, enum table_kind table);

#endif
