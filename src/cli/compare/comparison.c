#include "cli/compare/comparison.h"

#include "cli/input/inputs.h"
#include "cli/output/findings.h"

#include <math.h>
#include <string.h>

void comparison_init(struct comparison *comparison, char *const *labels, size_t count)
{
    *comparison = (struct comparison){.side_count = count};
    comparison->sides = memory_zeroed(count, sizeof(struct side));
    for (size_t i = 0; i < count; i++)
        comparison->sides[i].label = string_copy(labels[i]);
}

static void free_rows(struct compared_row *rows, size_t side_count)
{
    struct compared_row *row = rows, *next;
    HASH_CLEAR(hh, rows);
    for (; row; row = next) {
        next = row->hh.next;
        for (size_t side = 0; side < side_count; side++) {
            for (size_t metric = 0; metric < METRIC_COUNT; metric++)
                sample_free(&row->cells[side].metrics[metric]);
            sample_free(&row->cells[side].bytes);
        }
        free(row->name);
        free(row);
    }
}

void comparison_free(struct comparison *comparison)
{
    for (enum table_kind table = 0; table < TABLE_COUNT; table++)
        free_rows(comparison->tables[table], comparison->side_count);
    for (size_t i = 0; i < comparison->side_count; i++) {
        struct side *side = &comparison->sides[i];
        free(side->label);
        record_free(&side->sum);
        for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
            sample_free(&side->figures[figure]);
    }
    for (size_t i = 0; i < comparison->difference_count; i++) {
        free(comparison->differences[i].name);
        strings_free(&comparison->differences[i].values);
    }
    free(comparison->differences);
    free(comparison->sides);
    strings_free(&comparison->findings);
    strings_free(&comparison->notes);
}

static struct compared_row *find_row(struct compared_row *rows, const char *name)
{
    struct compared_row *row;
    HASH_FIND_STR(rows, name, row);
    return row;
}

struct compared_row *comparison_find(const struct comparison *comparison, const char *name,
                                     enum table_kind *table)
{
    for (*table = 0; *table < TABLE_COUNT; (*table)++) {
        struct compared_row *row = find_row(comparison->tables[*table], name);
        if (row)
            return row;
    }
    *table = TABLE_CALLS;
    return NULL;
}

/* One side's cells in one table. */
struct column {
    struct comparison *comparison;
    enum table_kind table;
    size_t side;
};

static struct compared_row *get_row(const struct column *column, const char *name)
{
    struct compared_row **rows = &column->comparison->tables[column->table];
    struct compared_row *row = find_row(*rows, name);
    if (row)
        return row;
    row = memory_zeroed(1, sizeof *row + column->comparison->side_count * sizeof(struct cell));
    row->name = string_copy(name);
    row->kind = "";
    HASH_ADD_STR(*rows, name, row);
    return row;
}

static void add_to_cell(const struct table_row *row, void *context)
{
    const struct column *column = context;
    struct cell *cell = &get_row(column, row->name)->cells[column->side];
    if (column->table == TABLE_COPIES)
        sample_add(&cell->bytes, (double)row->bytes);
    if (row->histogram) {
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            sample_add(&cell->metrics[metric], metric_value(metric, row->histogram));
        return;
    }
    sample_add(&cell->metrics[METRIC_CALLS], (double)row->count);
    sample_add(&cell->metrics[METRIC_TOTAL], (double)row->total_ns);
    sample_add(&cell->metrics[METRIC_MEAN], (double)row->total_ns / (double)row->count);
}

bool comparison_add_run(struct comparison *comparison, size_t side, const struct record *run,
                        const char *path)
{
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        double value = figure_value(figure, run);
        if (!isnan(value))
            sample_add(&comparison->sides[side].figures[figure], value);
    }
    for (enum table_kind table = 0; table < TABLE_COUNT; table++)
        table_visit(&run->report, table, add_to_cell, &(struct column){comparison, table, side});
    return inputs_add(&comparison->sides[side].sum, run, path);
}

struct loading {
    struct comparison *comparison;
    size_t side;
};

static bool add_file(const char *path, void *context)
{
    const struct loading *loading = context;
    struct record run = {0};
    bool added = inputs_load(path, &run) &&
                 comparison_add_run(loading->comparison, loading->side, &run, path);
    record_free(&run);
    return added;
}

bool comparison_add_runs(struct comparison *comparison, size_t side, const char *file_or_folder)
{
    if (!inputs_walk(file_or_folder, add_file, &(struct loading){comparison, side}))
        return false;
    return comparison->sides[side].sum.parts > 0 || inputs_complain_of_none(file_or_folder);
}

static void point_at_sum(const struct table_row *sum, void *context)
{
    const struct column *column = context;
    struct compared_row *row = get_row(column, sum->name);
    row->kind = sum->kind;
    row->cells[column->side].sparse = sum->sparse;
    row->cells[column->side].histogram = sum->sparse ? NULL : sum->histogram;
}

static void fill_with_zeros(struct sample *sample, size_t count)
{
    while (sample->count < count)
        sample_add(sample, 0);
}

static void finish_cell(struct compared_row *row, const struct column *column)
{
    const struct record *sum = &column->comparison->sides[column->side].sum;
    struct cell *cell = &row->cells[column->side];
    size_t runs = table_was_recorded(&sum->report, column->table) ? sum->parts : 0;
    for (enum metric metric = 0; metric <= METRIC_TOTAL; metric++)
        fill_with_zeros(&cell->metrics[metric], runs);
    if (column->table == TABLE_COPIES)
        fill_with_zeros(&cell->bytes, runs);
    row->weight = fmax(row->weight, sample_median(&cell->metrics[METRIC_TOTAL]));
}

static int by_weight(const struct compared_row *a, const struct compared_row *b)
{
    int order = (strcmp(a->kind, "startup") == 0) - (strcmp(b->kind, "startup") == 0);
    if (order != 0)
        return order;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return strcmp(a->name, b->name);
}

typedef void describer(struct strings *values, const struct record *sum, const char *name);

static void describe_setting(struct strings *values, const struct record *sum, const char *name)
{
    const char *value = record_setting(sum, name);
    strings_add(values, "%s", value && *value ? value : "(unset)");
}

static void describe_cards(struct strings *values, const struct record *sum, const char *name)
{
    (void)name;
    strings_add(values, "%s", sum->cards.count ? sum->cards.items[0] : "(none)");
    for (size_t i = 1; i < sum->cards.count; i++)
        string_append(&values->items[values->count - 1], " + %s", sum->cards.items[i]);
}

static void describe_driver(struct strings *values, const struct record *sum, const char *name)
{
    (void)name;
    int version = sum->report.driver_version;
    if (sum->mixed_drivers || version == 0)
        strings_add(values, "%s", version ? RECORD_MIXED : "(none)");
    else
        strings_add(values, "CUDA %s", readable_driver(version).text);
}

static void describe_command(struct strings *values, const struct record *sum, const char *name)
{
    (void)name;
    strings_add(values, "%s", sum->mixed_commands ? RECORD_MIXED : sum->report.process.command);
}

static void look_for_difference(struct comparison *comparison, const char *name,
                                describer *describe)
{
    struct strings values = {0};
    bool differs = false;
    for (size_t i = 0; i < comparison->side_count; i++) {
        describe(&values, &comparison->sides[i].sum, name);
        differs |= strcmp(values.items[i], values.items[0]) != 0;
    }
    if (!differs) {
        strings_free(&values);
        return;
    }
    comparison->differences = memory_grow(comparison->differences, comparison->difference_count,
                                          sizeof(struct difference));
    comparison->differences[comparison->difference_count++] =
        (struct difference){string_copy(name), values};
}

static bool is_on_earlier_side(const struct comparison *comparison, size_t side, const char *name)
{
    while (side-- > 0)
        if (record_setting(&comparison->sides[side].sum, name))
            return true;
    return false;
}

/* Two reports nearly always went to two places, so GPUSHIM_OUTPUT is no news. */
static void find_differences(struct comparison *comparison)
{
    look_for_difference(comparison, "command", describe_command);
    look_for_difference(comparison, "card", describe_cards);
    look_for_difference(comparison, "driver", describe_driver);
    for (size_t i = 0; i < comparison->side_count; i++)
        FOR_EACH(const struct record_setting, setting, comparison->sides[i].sum.settings)
            if (strcmp(setting->name, "GPUSHIM_OUTPUT") != 0 &&
                !is_on_earlier_side(comparison, i, setting->name))
                look_for_difference(comparison, setting->name, describe_setting);
}

static void note_side(struct strings *notes, char letter, const struct record *sum)
{
    if (!sum->report.complete)
        strings_add(notes, "%c holds a snapshot of a program that had not finished.", letter);
    if (report_is_off(&sum->report, "GPUSHIM_STATS"))
        strings_add(notes, "%c ran with GPUSHIM_STATS=off, so its calls are unknown.", letter);
    if (sum->mixed_ranks)
        strings_add(notes,
                    "%c holds several ranks, which count as repeats here. If they are one "
                    "job, join them with gpushim merge first.",
                    letter);
    FOR_EACH(const struct record_setting, setting, sum->settings)
        if (strcmp(setting->value, RECORD_MIXED) == 0 && sum->parts > 1 &&
            strcmp(setting->name, "GPUSHIM_OUTPUT") != 0)
            strings_add(notes, "The runs of %c disagree on %s.", letter, setting->name);
}

static void note_method(struct comparison *comparison)
{
    size_t tested = 0, others = comparison->side_count - 1;
    for (size_t i = 1; i <= others; i++)
        tested +=
            sample_is_testable(comparison->sides[0].sum.parts, comparison->sides[i].sum.parts);
    if (tested > 0)
        strings_add(&comparison->notes,
                    "Figures are medians over the runs. ~ marks a change that "
                    "may be noise (Mann-Whitney U test, p >= %g).",
                    SIGNIFICANCE);
    if (tested < others)
        strings_add(&comparison->notes,
                    "%s too few runs to tell a change from noise. For a test, "
                    "give folders of %d or more repeats.",
                    tested ? "Some sides have" : "There are", FEWEST_REPEATS);
}

static void note_unpooled(struct comparison *comparison)
{
    bool has_unpooled_side = false;
    for (size_t i = 0; i < comparison->side_count; i++)
        has_unpooled_side |= report_is_off(&comparison->sides[i].sum.report, "GPUSHIM_POOL");
    if (!has_unpooled_side)
        return;
    strings_add(&comparison->notes, "With the pool off, memory is not measured.");
    /* Time that has only moved to another row must not pass for time saved. */
    if (find_row(comparison->tables[TABLE_CALLS], FREE_WAIT_ROW))
        strings_add(&comparison->notes,
                    "With the pool off, cudaFree includes its wait for the device.");
}

static void note_simulation(struct comparison *comparison)
{
    char *letters = NULL;
    for (size_t i = 0; i < comparison->side_count; i++)
        if (record_is_simulated(&comparison->sides[i].sum))
            string_append(&letters, "%s%c", letters ? ", " : "", side_letter(i));
    if (letters)
        strings_add(&comparison->notes, "%s ran on " SIMULATED_WORDS, letters);
    free(letters);
}

static void finish_table(struct comparison *comparison, enum table_kind table)
{
    struct column column = {comparison, table, 0};
    for (; column.side < comparison->side_count; column.side++)
        table_visit(&comparison->sides[column.side].sum.report, table, point_at_sum, &column);
    for (column.side = 0; column.side < comparison->side_count; column.side++)
        FOR_EACH(struct compared_row, row, comparison->tables[table])
            finish_cell(row, &column);
    HASH_SORT(comparison->tables[table], by_weight);
}

void comparison_finish(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->side_count; i++)
        record_seal(&comparison->sides[i].sum);
    for (enum table_kind table = 0; table < TABLE_COUNT; table++)
        finish_table(comparison, table);
    if (comparison->side_count == 1) {
        findings_of_activity(&comparison->findings, "The program", &comparison->sides[0].sum);
        findings_of_record(&comparison->findings, &comparison->sides[0].sum);
        return;
    }
    find_differences(comparison);
    findings_of_comparison(&comparison->findings, comparison);
    for (size_t i = 0; i < comparison->side_count; i++)
        findings_of_activity(&comparison->findings, (char[]){side_letter(i), '\0'},
                             &comparison->sides[i].sum);
    note_method(comparison);
    note_unpooled(comparison);
    for (size_t i = 0; i < comparison->side_count; i++)
        note_side(&comparison->notes, side_letter(i), &comparison->sides[i].sum);
    if (!comparison->omits_simulation)
        note_simulation(comparison);
}
