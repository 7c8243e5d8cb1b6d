/* What can be compared. A metric belongs to a row, as in cudaMalloc.p99; a figure belongs to a
 * whole run, as in run.wall and pool.hits. These tables feed the text, JSON, page and gates. */
#ifndef GPUSHIM_CLI_METRICS_H
#define GPUSHIM_CLI_METRICS_H

#include "cli/compare/sample.h"
#include "cli/input/record.h"
#include "cli/output/terminal.h"
#include "report/readable.h"

enum measure {
    MEASURE_COUNT,
    MEASURE_TIME, /* in nanoseconds */
    MEASURE_BYTES,
    MEASURE_SHARE, /* from 0 to 1 */
};

/* Those up to METRIC_TOTAL are 0 for a call that was not made; the others then have no value.
 * Those past METRIC_MEAN take a histogram. */
enum metric {
    METRIC_CALLS,
    METRIC_TOTAL,
    METRIC_MEAN,
    METRIC_MIN,
    METRIC_P50,
    METRIC_P90,
    METRIC_P99,
    METRIC_MAX,
    METRIC_COUNT,
};

const char *metric_name(enum metric metric);
enum measure metric_measure(enum metric metric);
double metric_value(enum metric metric, const struct histogram *histogram);

#define FIGURE_OF_SCALAR(name, words) FIGURE_##name,
enum figure {
    FIGURE_WALL,
    FIGURE_WORK,
    FIGURE_BUSY,
    FIGURE_BUSY_SHARE,
    FIGURE_SPAN,
    FIGURE_HIT_RATE,
    POOL_SCALARS(FIGURE_OF_SCALAR) FIGURE_COUNT
};

struct figure_label {
    const char *group;
    const char *name;
    const char *words;
};

struct figure_label figure_label(enum figure figure);
enum measure figure_measure(enum figure figure);
double figure_value(enum figure figure, const struct record *record); /* NAN if it has none */

/* The figures in bytes cover only pooled memory, so with the pool off their 0 is no measurement. */
bool figure_is_blank(enum figure figure, const struct record *record);

/* "-" for NAN. */
struct readable measure_text(enum measure measure, double value, bool utf8);

/* "+12.3%" or "x14"; "~" for noise, "=" for none, and "new" from nothing. */
struct readable change_text(struct change change);

/* Only a time is good or bad news, and only if it is known not to be noise. */
enum tone change_tone(struct change change, enum measure measure);

#endif
