#include "report/chart.h"

#include "report/readable.h"

#include <string.h>

#define PLOT_COLUMNS (WIDE_COLUMNS - NAME_COLUMNS - 1)
#define CHART_LINES 2
#define LINE_STEPS 8
#define LOG_FRACTION_BITS 16
#define LABEL_COLUMNS 7

static const char *const decade_labels[] = {"1 ns",   "10 ns", "100 ns", "1 us",   "10 us",
                                            "100 us", "1 ms",  "10 ms",  "100 ms", "1 s",
                                            "10 s",   "100 s", "1000 s"};

/* Decade n runs from 10^n ns up to ten times that. */
struct axis {
    size_t first_decade;
    size_t decades;
    size_t decade_columns;
};

/* In fixed point, by repeated squaring: the library does without libm. */
static uint64_t binary_log(uint64_t value)
{
    int top_bit = 63 - __builtin_clzll(value | 1);
    uint64_t log = (uint64_t)top_bit;
    uint64_t mantissa = (value | !value) << (63 - top_bit) >> 32; /* 1 is 2^31 */
    for (int bit = 0; bit < LOG_FRACTION_BITS; bit++) {
        mantissa = mantissa * mantissa >> 31;
        uint64_t carry = mantissa >> 32;
        log = log << 1 | carry;
        mantissa >>= carry;
    }
    return log;
}

/* Counted from 1 ns, on an axis with this many columns to a decade. */
static size_t position_of(uint64_t ns, size_t decade_columns)
{
    uint64_t within = ns < HISTOGRAM_TOP_NS ? ns : HISTOGRAM_TOP_NS;
    return binary_log(within) * decade_columns / binary_log(10);
}

static struct axis fit_axis(const struct chart *charts, size_t count, size_t columns)
{
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < count; i++) {
        const struct histogram *histogram = charts[i].histogram;
        least = histogram->min_ns < least ? histogram->min_ns : least;
        most = histogram->max_ns > most ? histogram->max_ns : most;
    }
    struct axis axis = {.first_decade = position_of(least, 1)};
    axis.decades = position_of(most, 1) + 1 - axis.first_decade;
    axis.decade_columns = columns / axis.decades;
    return axis;
}

/* Fills in each column's height, in steps. Even a single sample gets one step, so that a long tail
 * shows beside a tall peak. */
static void measure_bars(const struct histogram *histogram, struct axis axis,
                         uint64_t bars[PLOT_COLUMNS])
{
    uint64_t tallest = 1;
    for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++) {
        if (histogram->buckets[i] == 0)
            continue;
        size_t column = position_of(histogram_bucket_value(histogram, i), axis.decade_columns) -
                        axis.first_decade * axis.decade_columns;
        bars[column] += histogram->buckets[i];
        tallest = bars[column] > tallest ? bars[column] : tallest;
    }
    for (size_t column = 0; column < PLOT_COLUMNS; column++) {
        unsigned __int128 steps = (unsigned __int128)bars[column] * CHART_LINES * LINE_STEPS;
        bars[column] = (uint64_t)((steps + tallest - 1) / tallest);
    }
}

static void add_bar_line(struct text *out, const uint64_t *bars, uint64_t floor, bool utf8)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const ascii[] = {" ", "_", ".", ".", ":", ":", ":", "#", "#"};
    size_t end = PLOT_COLUMNS;
    while (end > 0 && bars[end - 1] <= floor)
        end--;
    for (size_t column = 0; column < end; column++) {
        uint64_t steps = bars[column] > floor ? bars[column] - floor : 0;
        text_add(out, (utf8 ? blocks : ascii)[steps < LINE_STEPS ? steps : LINE_STEPS]);
    }
    text_add(out, "\n");
}

static void add_chart(struct text *out, const struct chart *chart, struct axis axis, bool utf8)
{
    uint64_t bars[PLOT_COLUMNS] = {0};
    measure_bars(chart->histogram, axis, bars);
    for (uint64_t line = CHART_LINES; line-- > 0;) {
        readable_add_left(out, line == 0 ? chart->lower_label : chart->upper_label, utf8,
                          NAME_COLUMNS);
        text_add(out, " ");
        add_bar_line(out, bars, line * LINE_STEPS, utf8);
    }
}

static void add_label(struct text *out, const char *label, bool utf8)
{
    for (; *label; label++) {
        if (*label == 'u' && utf8)
            text_add(out, "µ");
        else
            text_add_bytes(out, label, 1);
    }
}

static void add_axis(struct text *out, struct axis axis, bool utf8)
{
    text_repeat(out, " ", NAME_COLUMNS + 1);
    for (size_t i = 0; i < axis.decades; i++) {
        text_add(out, utf8 ? "┬" : "+");
        text_repeat(out, utf8 ? "─" : "-", axis.decade_columns - 1);
    }
    text_printf(out, "\n%-*s", NAME_COLUMNS, "calls by latency");

    size_t stride = axis.decade_columns < LABEL_COLUMNS ? 2 : 1, gap = 1;
    for (size_t i = 0; i + stride <= axis.decades; i += stride) {
        const char *label = decade_labels[axis.first_decade + i];
        text_repeat(out, " ", gap);
        add_label(out, label, utf8);
        gap = stride * axis.decade_columns - strlen(label);
    }
    text_add(out, "\n");
}

bool chart_is_worthwhile(const char *kind, const struct histogram *histogram)
{
    return histogram->count > 1 && strcmp(kind, "startup") != 0;
}

void chart_write(struct text *out, const struct chart *charts, size_t count, struct screen screen)
{
    if (count == 0)
        return;
    struct axis axis = fit_axis(charts, count, screen.columns - NAME_COLUMNS - 1);
    text_add(out, "\n");
    for (size_t i = 0; i < count; i++)
        add_chart(out, &charts[i], axis, screen.utf8);
    add_axis(out, axis, screen.utf8);
}
