/* Runs set side by side. A side is one run or its repeats, and side 0 is the baseline.
 *
 * Each figure, and each metric of each row, is a sample with a value for every repeat that has one.
 * Add the runs, call comparison_finish(), then read. A report's page is a comparison of one side.
 */
#ifndef GPUSHIM_CLI_COMPARISON_H
#define GPUSHIM_CLI_COMPARISON_H

#include "cli/compare/metrics.h"
#include "cli/output/tables.h"

#include <jansson.h>

#define MOST_SIDES 26

struct side {
    char *label;
    struct record sum; /* of its runs, which `sum.parts` counts */
    struct sample figures[FIGURE_COUNT];
};

struct cell {
    struct sample metrics[METRIC_COUNT];
    struct sample bytes; /* for a copy */

    /* Over all repeats. A call has the first, and most other rows the second. */
    const struct histogram *histogram;
    const struct sparse *sparse;
};

struct compared_row {
    char *name;
    const char *kind;
    double weight; /* the greatest total of any side */
    UT_hash_handle hh;
    struct cell cells[]; /* one for each side */
};

/* A setting, the card, the driver or the command, if it is not the same on all sides. */
struct difference {
    char *name;
    struct strings values;
};

struct comparison {
    struct side *sides;
    size_t side_count;
    struct compared_row *tables[TABLE_COUNT]; /* each with the weightiest first */
    struct difference *differences;
    size_t difference_count;
    struct strings findings; /* what follows from the figures */
    struct strings notes;    /* how far the figures can be trusted */
    bool omits_simulation;   /* set by a caller that tells of the simulated driver itself */
};

void comparison_init(struct comparison *comparison, char *const *labels, size_t count);
void comparison_free(struct comparison *comparison);

/* These complain before they return false. */
bool comparison_add_run(struct comparison *comparison, size_t side, const struct record *run,
                        const char *path);
bool comparison_add_runs(struct comparison *comparison, size_t side, const char *file_or_folder);

/* Every side must have a run. */
void comparison_finish(struct comparison *comparison);

/* In the first table that has the name, which is then *table. */
struct compared_row *comparison_find(const struct comparison *comparison, const char *name,
                                     enum table_kind *table);

static inline char side_letter(size_t side)
{
    return (char)('A' + side);
}

/* The run's own times are left out for a caller that has shown better ones. */
void comparison_write_text(struct text *out, const struct comparison *comparison,
                           struct screen screen, bool with_run_times);

/* As docs/formats.md describes it. The caller releases the result. */
json_t *comparison_to_json(const struct comparison *comparison);

#endif
