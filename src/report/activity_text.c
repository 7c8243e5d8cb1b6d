#include "report/activity_text.h"

#include "report/bound.h"
#include "report/chart.h"
#include "report/readable.h"

#define WIDE_FIGURE_COLUMNS 12
#define MOST_CELLS 7

/* A line of a table: a name, and cells that are aligned to the right edge of the screen. */
struct line {
    const char *titles[MOST_CELLS];
    struct readable cells[MOST_CELLS];
    size_t widths[MOST_CELLS];
    size_t count;
    size_t width;
};

struct view {
    struct text *out;
    const struct report_activity *activity;
    struct screen screen;
};

static void add_cell(struct line *line, const char *title, size_t width, struct readable figure)
{
    line->titles[line->count] = title;
    line->cells[line->count] = figure;
    line->widths[line->count++] = width;
    line->width += width;
}

static struct readable time_or_dash(const struct view *view, uint64_t count, uint64_t ns)
{
    return count > 0 ? readable_duration(ns, view->screen.utf8) : (struct readable){"-"};
}

static void add_times(const struct view *view, struct line *line, const char *total_title,
                      const struct sparse *sparse)
{
    const struct histogram *times = sparse_expand(sparse, view->activity->scratch);
    add_cell(line, total_title, DURATION_COLUMNS + 1,
             time_or_dash(view, times->count, times->total_ns));
    add_cell(line, "mean", DURATION_COLUMNS,
             time_or_dash(view, times->count, histogram_mean(times)));
    if (view->screen.columns >= WIDE_COLUMNS)
        add_cell(line, "p99", DURATION_COLUMNS,
                 time_or_dash(view, times->count, histogram_percentile(times, 990)));
}

/* A kernel in a graph runs without a launch of its own, so its count is the greater of the two. */
static struct line kernel_line(const struct view *view, const struct activity_row *row,
                               uint64_t all_ns)
{
    struct line line = {0};
    const struct histogram *launch = sparse_expand(&row->launch, view->activity->scratch);
    uint64_t runs = atomic_load(&row->time.count);
    add_cell(&line, "count", COUNT_COLUMNS,
             readable_short_count(runs > launch->count ? runs : launch->count));
    add_cell(&line, "launch p50", WIDE_FIGURE_COLUMNS,
             time_or_dash(view, launch->count, histogram_percentile(launch, 500)));
    add_times(view, &line, "on GPU", &row->time);
    add_cell(&line, "share", SHARE_COLUMNS,
             runs > 0 ? readable_share(atomic_load(&row->time.total_ns), all_ns)
                      : (struct readable){"-"});
    return line;
}

static struct line line_of(const struct view *view, enum section section,
                           const struct activity_row *row, uint64_t all_ns)
{
    if (section == SECTION_KERNELS)
        return kernel_line(view, row, all_ns);
    struct line line = {0};
    add_cell(&line, "count", COUNT_COLUMNS, readable_short_count(atomic_load(&row->time.count)));
    if (section == SECTION_COPIES)
        add_cell(&line, "bytes", WIDE_FIGURE_COLUMNS, readable_bytes(atomic_load(&row->bytes)));
    add_times(view, &line, section == SECTION_COPIES ? "on GPU" : "total", &row->time);
    return line;
}

static void add_heading(const struct view *view, const char *title, const struct line *line)
{
    text_printf(view->out, "\n%-*s", (int)(view->screen.columns - line->width), title);
    for (size_t i = 0; i < line->count; i++)
        text_printf(view->out, "%*s", (int)line->widths[i], line->titles[i]);
    text_add(view->out, "\n");
    readable_add_rule(view->out, view->screen);
}

/* A name that does not fit beside its figures gets a line of its own. */
static void add_line(const struct view *view, const char *name, const struct line *line)
{
    size_t room = view->screen.columns - line->width;
    if (text_columns(name, view->screen.utf8) > room) {
        text_add_printable(view->out, name, view->screen.utf8, view->screen.columns);
        text_add(view->out, "\n");
        name = "";
    }
    readable_add_left(view->out, name, view->screen.utf8, room);
    for (size_t i = 0; i < line->count; i++)
        readable_add_right(view->out, line->cells[i], line->widths[i]);
    text_add(view->out, "\n");
}

static void add_inner_calls(const struct view *view, const struct inner_call *call)
{
    for (; call; call = atomic_load(&call->next)) {
        char buffer[2 * NAME_COLUMNS];
        struct text name = text_in(buffer, sizeof buffer);
        uint64_t count = atomic_load(&call->count), total_ns = atomic_load(&call->total_ns);
        if (count == 0)
            continue;
        struct line line = {0};
        add_cell(&line, "", COUNT_COLUMNS, readable_short_count(count));
        add_cell(&line, "", DURATION_COLUMNS + 1, time_or_dash(view, count, total_ns));
        add_cell(&line, "", DURATION_COLUMNS, time_or_dash(view, count, total_ns / count));
        line.width += view->screen.columns >= WIDE_COLUMNS ? DURATION_COLUMNS : 0;
        text_add(&name, "  ");
        text_add(&name, call->name);
        add_line(view, name.data, &line);
    }
}

static void add_footnotes(const struct view *view, enum section section, size_t shown)
{
    const struct report_section *rows = &view->activity->sections[section];
    if (shown < rows->count)
        text_printf(view->out, "and %s more: `gpushim report` shows every row of GPUSHIM_OUTPUT\n",
                    readable_count(rows->count - shown).text);
    if (section != SECTION_COPIES && activity_has_overflowed(rows, section))
        text_printf(view->out, "past %s names, the rest share the row %s\n",
                    readable_count(MOST_NAMES_IN_SECTION).text, section_words[section].other);
}

static void add_table(const struct view *view, enum section section)
{
    const struct report_section *rows = &view->activity->sections[section];
    size_t most = view->screen.most_rows, shown = most && most < rows->count ? most : rows->count;
    uint64_t all_ns = activity_total_ns(rows);
    for (size_t i = 0; i < shown; i++) {
        const struct activity_row *row = rows->rows[i].row;
        struct line line = line_of(view, section, row, all_ns);
        if (i == 0)
            add_heading(view, section_words[section].one, &line);
        bool shorten = section == SECTION_KERNELS && text_columns(row->name, view->screen.utf8) >
                                                         view->screen.columns - line.width;
        add_line(view, shorten ? readable_kernel(row->name).text : row->name, &line);
        add_inner_calls(view, atomic_load(&row->calls));
    }
    add_footnotes(view, section, shown);
}

static void add_charts(const struct view *view)
{
    static const char *const labels[] = {"  launch", "  on the GPU"};
    const struct report_section *kernels = &view->activity->sections[SECTION_KERNELS];
    struct readable_name names[ACTIVITY_SCRATCHES / 2];
    struct chart charts[ACTIVITY_SCRATCHES];
    size_t count = 0;
    for (size_t i = 0; i < kernels->count && i < COUNT_OF(names); i++) {
        const struct activity_row *row = kernels->rows[i].row;
        const struct sparse *sparse[] = {&row->launch, &row->time};
        names[i] = readable_kernel(row->name);
        const char *title = names[i].text;
        for (size_t j = 0; j < COUNT_OF(sparse); j++) {
            const struct histogram *times =
                sparse_expand(sparse[j], &view->activity->scratch[count]);
            if (times->count < 2)
                continue;
            charts[count++] = (struct chart){title, labels[j], times};
            title = "";
        }
    }
    chart_write(view->out, charts, count, view->screen);
}

void activity_write_tables(struct text *out, const struct report_activity *activity,
                           struct screen screen)
{
    const struct view view = {out, activity, screen};
    add_table(&view, SECTION_KERNELS);
    add_charts(&view);
    add_table(&view, SECTION_COPIES);
    add_table(&view, SECTION_RANGES);
}

static void add_busy(struct list *list, const struct report *report)
{
    const struct gpu_time *gpu = &report->activity.gpu;
    bool utf8 = list->screen.utf8;
    list_add(list, "busy for %s", readable_duration(gpu->busy_ns, utf8).text);
    if (gpu->devices > 1)
        list_add(list, "summed over %s devices", readable_count(gpu->devices).text);
    list_add(list, "%s of the run", readable_share(gpu->busy_ns, bound_available_ns(report)).text);
    list_add(list, "%s of the %s from its first work to its last",
             readable_share(gpu->busy_ns, gpu->span_ns).text,
             readable_duration(gpu->span_ns, utf8).text);
}

static void add_spending(struct list *list, const char *words, uint64_t ns)
{
    if (ns > 0)
        list_add(list, "%s %s", words, readable_duration(ns, list->screen.utf8).text);
}

void activity_write_verdict(struct list *list, const struct report *report)
{
    const struct gpu_time *gpu = &report->activity.gpu;
    if (gpu->coverage == COVERAGE_OFF)
        return;
    struct time_spent spent = bound_time_spent(report);
    list_next(list, "time");
    add_spending(list, "start-up", spent.startup_ns);
    add_spending(list, "launches", spent.launch_ns);
    add_spending(list, "allocation", spent.allocation_ns);
    add_spending(list, "kernels", spent.kernel_ns);
    add_spending(list, "copies", spent.copy_ns);

    list_next(list, "GPU");
    if (bound_is_busy_known(report))
        add_busy(list, report);
    else if (gpu->coverage == COVERAGE_FULL)
        list_add(list, "no work finished");
    if (*coverage_caveat(gpu->coverage))
        list_add_text(list, coverage_caveat(gpu->coverage));
    if (gpu->lost_records > 0)
        list_add(list, "left out as unfinished or dropped: %s",
                 readable_count(gpu->lost_records).text);

    enum bound bound = bound_of(report);
    list_next(list, "verdict");
    if (bound != BOUND_UNKNOWN)
        list_add(list, "bound by %s", bound_words(bound));
}
