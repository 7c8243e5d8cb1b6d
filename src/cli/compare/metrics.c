#include "cli/compare/metrics.h"

#include "base/quantity.h"
#include "report/bound.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const char *metric_name(enum metric metric)
{
    static const char *const names[METRIC_COUNT] = {"count", "total", "mean", "min",
                                                    "p50",   "p90",   "p99",  "max"};
    return names[metric];
}

enum measure metric_measure(enum metric metric)
{
    return metric == METRIC_CALLS ? MEASURE_COUNT : MEASURE_TIME;
}

double metric_value(enum metric metric, const struct histogram *histogram)
{
    static const unsigned per_mille[METRIC_COUNT] = {
        [METRIC_P50] = 500, [METRIC_P90] = 900, [METRIC_P99] = 990};
    switch (metric) {
    case METRIC_CALLS:
        return (double)histogram->count;
    case METRIC_TOTAL:
        return (double)histogram->total_ns;
    case METRIC_MEAN:
        return (double)histogram_mean(histogram);
    case METRIC_MIN:
        return (double)histogram->min_ns;
    case METRIC_MAX:
        return (double)histogram->max_ns;
    default:
        return (double)histogram_percentile(histogram, per_mille[metric]);
    }
}

#define LABEL_OF_SCALAR(name, words) {"pool", #name, words},

struct figure_label figure_label(enum figure figure)
{
    static const struct figure_label labels[FIGURE_COUNT] = {
        {"run", "wall", "wall time"},
        {"run", "work", "without CUDA start-up"},
        {"gpu", "busy", "busy"},
        {"gpu", "busy_share", "busy, as a share of the run"},
        {"gpu", "span", "first work to last"},
        {"pool", "hit_rate", "hit rate"},
        POOL_SCALARS(LABEL_OF_SCALAR)};
    return labels[figure];
}

enum measure figure_measure(enum figure figure)
{
    if (figure == FIGURE_WALL || figure == FIGURE_WORK || figure == FIGURE_BUSY ||
        figure == FIGURE_SPAN)
        return MEASURE_TIME;
    if (figure == FIGURE_HIT_RATE || figure == FIGURE_BUSY_SHARE)
        return MEASURE_SHARE;
    return strstr(figure_label(figure).name, "_bytes") ? MEASURE_BYTES : MEASURE_COUNT;
}

#define VALUE_OF_SCALAR(name, words) (double)pool->name,

double figure_value(enum figure figure, const struct record *record)
{
    const struct pool_figures *pool = &record->report.pool;
    uint64_t wall_ns = record->report.process.wall_ns;
    bool knows_start_up = wall_ns && !report_is_off(&record->report, "GPUSHIM_STATS");
    const struct gpu_time *gpu = &record->report.activity.gpu;
    double devices = bound_is_busy_known(&record->report) ? (double)gpu->devices : NAN;
    double available_ns =
        isnan(devices) || !wall_ns ? NAN : (double)bound_available_ns(&record->report);
    const double values[FIGURE_COUNT] = {
        wall_ns ? (double)wall_ns : NAN,
        knows_start_up ? record_work_ns(record) : NAN,
        (double)gpu->busy_ns / devices,
        (double)gpu->busy_ns / available_ns,
        (double)gpu->span_ns / devices,
        pool->requests ? (double)pool->hits / (double)pool->requests : NAN,
        POOL_SCALARS(VALUE_OF_SCALAR)};
    return values[figure];
}

bool figure_is_blank(enum figure figure, const struct record *record)
{
    return figure_measure(figure) == MEASURE_BYTES &&
           report_is_off(&record->report, "GPUSHIM_POOL");
}

struct readable measure_text(enum measure measure, double value, bool utf8)
{
    if (isnan(value))
        return (struct readable){"-"};
    if (measure == MEASURE_SHARE)
        return readable_share((uint64_t)ceil(fmin(value, 1) * PARTS_PER_WHOLE), PARTS_PER_WHOLE);
    uint64_t whole = (uint64_t)round(fmin(fabs(value), 0x1p63));
    if (measure == MEASURE_TIME)
        return readable_duration(whole, utf8);
    return measure == MEASURE_BYTES ? readable_bytes(whole) : readable_short_count(whole);
}

struct readable change_text(struct change change)
{
    if (change.verdict == VERDICT_ABSENT)
        return (struct readable){""};
    if (change.amount == 0)
        return (struct readable){"="};
    if (change.verdict == VERDICT_NOISE)
        return (struct readable){"~"};
    if (isinf(change.fraction))
        return (struct readable){"new"};
    struct readable words;
    double percent = 100 * change.fraction;
    if (percent > -100 && percent < -99.9)
        percent = -99.9;
    if (percent >= 900)
        snprintf(words.text, sizeof words.text, percent < 1e8 ? "x%.0f" : "x%.0e",
                 change.fraction + 1);
    else
        snprintf(words.text, sizeof words.text, "%+.*f%%", fabs(percent) < 99.95, percent);
    return words;
}

enum tone change_tone(struct change change, enum measure measure)
{
    if (change.verdict == VERDICT_NOISE || change.amount == 0)
        return TONE_FAINT;
    if (change.verdict != VERDICT_SIGNIFICANT || measure != MEASURE_TIME || isinf(change.fraction))
        return TONE_PLAIN;
    return change.amount < 0 ? TONE_GOOD : TONE_BAD;
}
