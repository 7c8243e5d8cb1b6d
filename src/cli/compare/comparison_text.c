/* A comparison for a terminal: the sides, how they differ, times, calls, charts and the pool. */
#include "cli/compare/comparison.h"
#include "cli/output/findings.h"
#include "report/chart.h"
#include "report/list.h"

#include <string.h>

#define VALUE_COLUMNS 9
#define FIGURE_COLUMNS 12
#define CHANGE_COLUMNS 8
#define MOST_CHARTS 12
#define MOST_CHARTED_CALLS 4

/* Stands for a copy's bytes among the metrics. */
#define SHOWN_BYTES METRIC_COUNT
#define MOST_SHOWN 4

struct shown {
    enum metric metrics[MOST_SHOWN];
    size_t count;
};

static struct shown shown_in(enum table_kind table)
{
    if (table == TABLE_COPIES)
        return (struct shown){{METRIC_CALLS, METRIC_TOTAL, METRIC_P50, SHOWN_BYTES}, 4};
    if (table == TABLE_RANGE_CALLS)
        return (struct shown){{METRIC_CALLS, METRIC_TOTAL, METRIC_MEAN}, 3};
    return (struct shown){{METRIC_CALLS, METRIC_TOTAL, METRIC_P50, METRIC_P99}, 4};
}

struct view {
    struct text *out;
    const struct comparison *comparison;
    struct screen screen;
    size_t blanks; /* owed before the next word, so that no line ends in them */
};

static void add_right(struct view *view, const char *words, size_t columns)
{
    size_t used = text_columns(words, true);
    if (used == 0) {
        view->blanks += columns;
        return;
    }
    text_repeat(view->out, " ", view->blanks + (used < columns ? columns - used : 1));
    text_add(view->out, words);
    view->blanks = 0;
}

static void end_line(struct view *view)
{
    text_add(view->out, "\n");
    view->blanks = 0;
}

static void start_heading(struct view *view, const char *title, size_t columns)
{
    text_add(view->out, "\n");
    terminal_tone(view->out, view->screen, TONE_STRONG);
    readable_add_left(view->out, title, view->screen.utf8, columns);
}

static void end_heading(struct view *view)
{
    terminal_tone(view->out, view->screen, TONE_PLAIN);
    end_line(view);
    readable_add_rule(view->out, view->screen);
}

static void add_value(struct view *view, const struct sample *sample, enum measure measure,
                      size_t columns)
{
    add_right(view, measure_text(measure, sample_median(sample), view->screen.utf8).text, columns);
}

static void add_change(struct view *view, const struct sample *baseline,
                       const struct sample *sample, enum measure measure)
{
    struct change change = sample_change(baseline, sample);
    terminal_tone(view->out, view->screen, change_tone(change, measure));
    add_right(view, sample == baseline ? "" : change_text(change).text, CHANGE_COLUMNS);
    terminal_tone(view->out, view->screen, TONE_PLAIN);
}

static void add_sides(struct view *view)
{
    struct list list = {.out = view->out, .screen = view->screen};
    for (size_t i = 0; i < view->comparison->side_count; i++) {
        const struct side *side = &view->comparison->sides[i];
        char label[] = "A baseline";
        label[0] = side_letter(i);
        label[1] = i ? '\0' : ' ';
        list_next(&list, label);
        list_add_text(&list, side->label);
        list_add(&list, "%zu run%s", side->sum.parts, side->sum.parts == 1 ? "" : "s");
        if (i == 0) {
            list_add_text(&list, side->sum.report.process.command);
            for (size_t card = 0; card < side->sum.cards.count; card++)
                list_add_text(&list, side->sum.cards.items[card]);
        }
        list_next(&list, "");
    }
    for (size_t i = 0; i < view->comparison->difference_count; i++) {
        const struct difference *difference = &view->comparison->differences[i];
        list_next(&list, i ? "" : "differs");
        list_add(&list, "%s: A %s", difference->name, difference->values.items[0]);
        for (size_t side = 1; side < difference->values.count; side++)
            list_add(&list, "%c %s", side_letter(side), difference->values.items[side]);
    }
    list_next(&list, "");
}

static bool is_shown(const struct comparison *comparison, enum figure figure, const char *group)
{
    if (strcmp(figure_label(figure).group, group) != 0 || figure == FIGURE_hits ||
        figure == FIGURE_frees || figure == FIGURE_reserved_bytes)
        return false;
    for (size_t i = 0; i < comparison->side_count; i++)
        if (sample_median(&comparison->sides[i].figures[figure]) > 0)
            return true;
    return figure == FIGURE_requests;
}

static const struct sample *figure_of(const struct side *side, enum figure figure)
{
    static const struct sample none;
    return figure_is_blank(figure, &side->sum) ? &none : &side->figures[figure];
}

/* The baseline, and beside it the sides from `first` up to `end`. */
static void add_figure_table(struct view *view, const char *group, size_t first, size_t end)
{
    const struct side *sides = view->comparison->sides;
    start_heading(view, group, NAME_COLUMNS);
    add_right(view, "A", FIGURE_COLUMNS);
    for (size_t i = first; i < end; i++) {
        add_right(view, (char[]){side_letter(i), '\0'}, FIGURE_COLUMNS);
        add_right(view, "change", CHANGE_COLUMNS);
    }
    end_heading(view);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (!is_shown(view->comparison, figure, group))
            continue;
        enum measure measure = figure_measure(figure);
        readable_add_left(view->out, figure_label(figure).words, view->screen.utf8, NAME_COLUMNS);
        add_value(view, figure_of(&sides[0], figure), measure, FIGURE_COLUMNS);
        for (size_t i = first; i < end; i++) {
            add_value(view, figure_of(&sides[i], figure), measure, FIGURE_COLUMNS);
            add_change(view, figure_of(&sides[0], figure), figure_of(&sides[i], figure), measure);
        }
        end_line(view);
    }
}

static void add_figures(struct view *view, const char *group)
{
    size_t count = view->comparison->side_count;
    size_t fit =
        (view->screen.columns - NAME_COLUMNS - FIGURE_COLUMNS) / (FIGURE_COLUMNS + CHANGE_COLUMNS);
    for (size_t first = 1; first < count; first += fit)
        add_figure_table(view, group, first, first + fit < count ? first + fit : count);
}

static size_t metric_columns(enum metric metric)
{
    return metric == METRIC_CALLS ? FIGURE_COLUMNS : VALUE_COLUMNS;
}

/* On a narrow screen, a call's name has a line of its own. */
static size_t margin_columns(struct screen screen)
{
    return screen.columns < WIDE_COLUMNS ? 7 : NAME_COLUMNS;
}

static const struct sample *sample_in(const struct cell *cell, enum metric metric)
{
    return metric == SHOWN_BYTES ? &cell->bytes : &cell->metrics[metric];
}

static void add_name(struct view *view, enum table_kind table, const char *name)
{
    size_t margin = margin_columns(view->screen);
    bool is_long = table != TABLE_CALLS && text_columns(name, view->screen.utf8) > margin;
    bool shorten = is_long && (table == TABLE_KERNELS || table == TABLE_LAUNCHES);
    view->blanks = margin;
    if (margin < NAME_COLUMNS || is_long) {
        text_add_printable(view->out, shorten ? readable_kernel(name).text : name,
                           view->screen.utf8, view->screen.columns);
        text_add(view->out, "\n");
    } else {
        view->blanks -= text_add_printable(view->out, name, view->screen.utf8, margin);
    }
}

static void add_row(struct view *view, enum table_kind table, const struct compared_row *row)
{
    struct shown shown = shown_in(table);
    add_name(view, table, row->name);
    for (size_t side = 0; side < view->comparison->side_count; side++) {
        add_right(view, (char[]){side_letter(side), '\0'}, 2);
        for (size_t i = 0; i < shown.count; i++) {
            enum metric metric = shown.metrics[i];
            enum measure measure = metric == SHOWN_BYTES ? MEASURE_BYTES : metric_measure(metric);
            const struct sample *sample = sample_in(&row->cells[side], metric);
            add_value(view, sample, measure, metric_columns(metric));
            add_change(view, sample_in(&row->cells[0], metric), sample, measure);
        }
        end_line(view);
        view->blanks = margin_columns(view->screen);
    }
    view->blanks = 0;
}

static void add_rows(struct view *view, enum table_kind table)
{
    const struct compared_row *rows = view->comparison->tables[table];
    const char *title = table_words[table].heading;
    size_t margin = margin_columns(view->screen) + 2;
    struct shown shown = shown_in(table);
    if (!rows)
        return;
    if (strlen(title) > margin) {
        text_printf(view->out, "\n%s", title);
        title = "";
    }
    start_heading(view, title, margin);
    for (size_t i = 0; i < shown.count; i++) {
        enum metric metric = shown.metrics[i];
        add_right(view, metric == SHOWN_BYTES ? "bytes" : metric_name(metric),
                  metric_columns(metric));
        add_right(view, "", CHANGE_COLUMNS);
    }
    end_heading(view);
    FOR_EACH(const struct compared_row, row, rows)
        add_row(view, table, row);
}

static bool has_shape(const struct compared_row *row, size_t side_count)
{
    for (size_t i = 0; i < side_count; i++)
        if (row->cells[i].histogram && chart_is_worthwhile(row->kind, row->cells[i].histogram) &&
            sample_median(&row->cells[i].metrics[METRIC_CALLS]) > 1)
            return true;
    return false;
}

static void add_chart_label(struct strings *labels, const char *name, size_t side, bool utf8)
{
    char buffer[4 * NAME_COLUMNS];
    struct text label = text_in(buffer, sizeof buffer);
    readable_add_left(&label, name, utf8, NAME_COLUMNS - 2);
    strings_add(labels, "%s %c", label.data, side_letter(side));
}

static void add_charts(struct view *view, const struct compared_row *rows)
{
    size_t sides = view->comparison->side_count, count = 0, calls = 0;
    struct chart charts[MOST_CHARTS + MOST_SIDES];
    struct strings labels = {0};

    FOR_EACH(const struct compared_row, row, rows) {
        if (!has_shape(row, sides))
            continue;
        if (calls++ == MOST_CHARTED_CALLS || (count > 0 && count + sides > MOST_CHARTS))
            break;
        const char *title = row->name;
        for (size_t i = 0; i < sides; i++) {
            if (!row->cells[i].histogram)
                continue;
            add_chart_label(&labels, title, i, view->screen.utf8);
            charts[count] = (struct chart){"", labels.items[count], row->cells[i].histogram};
            count++;
            title = "";
        }
    }
    chart_write(view->out, charts, count, view->screen);
    strings_free(&labels);
}

void comparison_write_text(struct text *out, const struct comparison *comparison,
                           struct screen screen, bool with_run_times)
{
    struct view view = {.out = out, .comparison = comparison, .screen = screen};
    add_sides(&view);
    if (with_run_times)
        add_figures(&view, "run");
    add_rows(&view, TABLE_CALLS);
    add_charts(&view, comparison->tables[TABLE_CALLS]);
    if (is_shown(comparison, FIGURE_BUSY, "gpu"))
        add_figures(&view, "gpu");
    for (enum table_kind table = TABLE_KERNELS; table < TABLE_COUNT; table++)
        add_rows(&view, table);
    add_figures(&view, "pool");
    findings_write(out, screen, "findings", &comparison->findings);
    findings_write(out, screen, "notes", &comparison->notes);
}
