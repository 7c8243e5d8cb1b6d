#include "cli/output/export.h"

#include "cli/memory.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define TICKS_PER_HALVING 5

/* A spreadsheet would run a cell that starts like a formula, unless an apostrophe comes first. */
static void add_cell(struct text *out, const char *name)
{
    size_t size = strlen("\\xNN") * strlen(name) + 1;
    struct text cell = text_in(memory_zeroed(size, 1), size);
    text_add_printable(&cell, name, true, SIZE_MAX);
    char first = cell.data[strspn(cell.data, " ")];
    const char *quote = strpbrk(cell.data, ",;\"") ? "\"" : "";
    text_printf(out, "%s%s", quote, first && strchr("=+-@", first) ? "'" : "");
    for (const char *c = cell.data; *c; c++)
        text_add_bytes(out, *c == '"' ? "\"\"" : c, *c == '"' ? 2 : 1);
    text_add(out, quote);
    free(cell.data);
}

struct writing {
    struct text *out;
    enum table_kind table;
    const char *only;
    double all_ns;
    size_t written;
};

static bool is_wanted(const struct writing *writing, const struct table_row *row)
{
    return !writing->only || strcmp(writing->only, row->name) == 0;
}

static void add_to_whole(const struct table_row *row, void *context)
{
    ((struct writing *)context)->all_ns += (double)row->total_ns;
}

static void add_csv_row(const struct table_row *row, void *context)
{
    const struct writing *writing = context;
    const struct histogram *histogram = row->histogram;
    struct text *out = writing->out;
    if (!is_wanted(writing, row))
        return;
    double total = (double)row->total_ns;
    text_printf(out, "%.1f,%" PRIu64 ",%" PRIu64 ",%.1f,",
                total > 0 ? 100 * total / writing->all_ns : 0, row->total_ns, row->count,
                total / (double)row->count);
    if (histogram)
        text_printf(out, "%.1f,%" PRIu64 ",%" PRIu64 ",%.1f,",
                    (double)histogram_percentile(histogram, 500), histogram->min_ns,
                    histogram->max_ns, (double)histogram_deviation(histogram));
    else
        text_add(out, ",,,,");
    add_cell(out, row->name);
    if (writing->table == TABLE_COPIES)
        text_printf(out, ",%" PRIu64, row->bytes);
    text_add(out, "\n");
}

void export_csv(struct text *out, const struct report *report, enum table_kind table,
                const char *only)
{
    struct writing writing = {.out = out, .table = table, .only = only};
    text_add(out, "Time (%),Total Time (ns),Num Calls,Avg (ns),Med (ns),Min (ns),Max (ns),"
                  "StdDev (ns),Name");
    text_add(out, table == TABLE_COPIES ? ",Bytes\n" : "\n");
    table_visit(report, table, add_to_whole, &writing);
    table_visit(report, table, add_csv_row, &writing);
}

static double microseconds(uint64_t ns)
{
    return (double)ns / 1000;
}

/* Each halving of the distance to 100% gets the same number of lines. */
static double next_percent(double percent)
{
    double halvings = floor(log2(100 / (100 - percent)));
    return percent + 100 / (TICKS_PER_HALVING * exp2(halvings + 1));
}

static void add_percentiles(struct text *out, const struct histogram *histogram)
{
    double percent = 0;
    uint64_t seen = 0;
    for (size_t i = 0; seen < histogram->count; i++) {
        seen += histogram->buckets[i];
        bool is_last = seen == histogram->count;
        uint64_t ns = is_last ? histogram->max_ns : histogram_bucket_high(i);
        while (seen > 0 && 100 * (double)seen / (double)histogram->count >= percent &&
               percent < 100 - 1e-10) {
            text_printf(out, "%12.3f %2.12f %10" PRIu64 " %14.2f\n", microseconds(ns),
                        percent / 100, seen, 1 / (1 - percent / 100));
            percent = next_percent(percent);
            if (is_last)
                break;
        }
    }
    text_printf(out, "%12.3f %2.12f %10" PRIu64 "\n", microseconds(histogram->max_ns), 1.0, seen);
}

static void add_distribution(struct text *out, const struct histogram *histogram)
{
    double count = (double)histogram->count;
    text_printf(out, "%12s %14s %10s %14s\n\n", "Value", "Percentile", "TotalCount",
                "1/(1-Percentile)");
    add_percentiles(out, histogram);
    text_printf(out, "#[Mean    = %12.3f, StdDeviation   = %12.3f]\n",
                microseconds(histogram->total_ns) / count,
                microseconds(histogram_deviation(histogram)) * sqrt((count - 1) / count));
    text_printf(out, "#[Max     = %12.3f, Total count    = %12" PRIu64 "]\n",
                microseconds(histogram->max_ns), histogram->count);
    text_printf(out, "#[Buckets = %12d, SubBuckets     = %12d]\n",
                HISTOGRAM_RANGE_BITS - HISTOGRAM_STEP_BITS, 2 << HISTOGRAM_STEP_BITS);
}

static void add_hgrm_row(const struct table_row *row, void *context)
{
    struct writing *writing = context;
    if (!row->histogram || !is_wanted(writing, row))
        return;
    if (!writing->only) {
        text_add(writing->out, writing->written++ ? "\n# " : "# ");
        text_add_printable(writing->out, row->name, true, SIZE_MAX);
        text_add(writing->out, "\n");
    }
    add_distribution(writing->out, row->histogram);
}

void export_hgrm(struct text *out, const struct report *report, enum table_kind table,
                 const char *only)
{
    table_visit(report, table, add_hgrm_row, &(struct writing){.out = out, .only = only});
}
