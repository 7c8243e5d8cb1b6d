/* A comparison as JSON, which is also all that the page knows. */
#include "cli/compare/comparison.h"
#include "cli/output/emit.h"

static json_t *sample_to_json(const struct sample *baseline, const struct sample *sample,
                              enum measure measure)
{
    static const char *const verdicts[] = {"absent", "untested", "noise", "significant"};
    double median = sample_median(sample);
    json_t *object = json_pack("{s:o, s:s}", "value", emit_number(median), "text",
                               measure_text(measure, median, true).text);
    if (sample == baseline)
        return object;
    struct change change = sample_change(baseline, sample);
    json_object_set_new(object, "change",
                        json_pack("{s:s, s:o, s:o, s:s}", "verdict", verdicts[change.verdict],
                                  "fraction", emit_number(change.fraction), "p",
                                  emit_number(change.p), "text", change_text(change).text));
    return object;
}

#define SET_COUNT(table, id, words) \
    if (pool->table[id] > 0)        \
        json_object_set_new(table, words, json_integer((json_int_t)pool->table[id]));
#define SET_REUSE(id, key, words) SET_COUNT(reuse, id, words)
#define SET_FORWARDED(id, key, words) SET_COUNT(forwarded, id, words)

static json_t *side_to_json(const struct side *side)
{
    const struct record *sum = &side->sum;
    const struct pool_figures *pool = &sum->report.pool;
    json_t *settings = json_object(), *reuse = json_object(), *forwarded = json_object();
    FOR_EACH(const struct record_setting, setting, sum->settings)
        json_object_set_new(settings, setting->name, emit_string(setting->value));
    REUSE_KINDS(SET_REUSE)
    FORWARD_REASONS(SET_FORWARDED)
    return json_pack("{s:o, s:I, s:I, s:o, s:o, s:i, s:o, s:o, s:o}", "label",
                     emit_string(side->label), "runs", (json_int_t)sum->parts, "processes",
                     (json_int_t)record_processes(sum), "command",
                     emit_string(sum->report.process.command), "cards", emit_strings(&sum->cards),
                     "driver_version", sum->report.driver_version, "settings", settings, "reuse",
                     reuse, "forwarded", forwarded);
}

/* A blank figure keeps its numbers, which gates go by, and loses the text that people read. */
static json_t *figure_cell(const struct side *baseline, const struct side *side, enum figure figure)
{
    json_t *cell =
        sample_to_json(&baseline->figures[figure], &side->figures[figure], figure_measure(figure));
    bool is_blank = figure_is_blank(figure, &side->sum);
    if (is_blank)
        json_object_set_new(cell, "text", json_string("-"));
    if (side != baseline && (is_blank || figure_is_blank(figure, &baseline->sum)))
        json_object_set_new(json_object_get(cell, "change"), "text", json_string(""));
    return cell;
}

static json_t *figure_to_json(const struct comparison *comparison, enum figure figure)
{
    json_t *sides = json_array();
    for (size_t i = 0; i < comparison->side_count; i++)
        json_array_append_new(sides,
                              figure_cell(&comparison->sides[0], &comparison->sides[i], figure));
    struct figure_label label = figure_label(figure);
    return json_pack("{s:s++, s:s, s:o}", "name", label.group, ".", label.name, "words",
                     label.words, "sides", sides);
}

static json_t *buckets_to_json(const struct histogram *histogram)
{
    json_t *buckets = json_array();
    for (size_t i = 0; histogram && i <= histogram_bucket(histogram->max_ns); i++)
        if (histogram->buckets[i] > 0)
            json_array_append_new(buckets,
                                  json_pack("[I, I, I]", (json_int_t)histogram_bucket_low(i),
                                            (json_int_t)histogram_bucket_high(i),
                                            (json_int_t)histogram->buckets[i]));
    return buckets;
}

static json_t *row_to_json(const struct compared_row *row, size_t side_count, enum table_kind table,
                           struct histogram *scratch)
{
    json_t *sides = json_array();
    for (size_t i = 0; i < side_count; i++) {
        json_t *cell = json_object();
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            json_object_set_new(cell, metric_name(metric),
                                sample_to_json(&row->cells[0].metrics[metric],
                                               &row->cells[i].metrics[metric],
                                               metric_measure(metric)));
        if (table == TABLE_COPIES)
            json_object_set_new(
                cell, "bytes",
                sample_to_json(&row->cells[0].bytes, &row->cells[i].bytes, MEASURE_BYTES));
        const struct sparse *sparse = row->cells[i].sparse;
        json_object_set_new(
            cell, "buckets",
            buckets_to_json(sparse ? sparse_expand(sparse, scratch) : row->cells[i].histogram));
        json_array_append_new(sides, cell);
    }
    return json_pack("{s:o, s:o, s:o}", "name", emit_string(row->name), "kind",
                     emit_string(row->kind), "sides", sides);
}

static json_t *table_to_json(const struct comparison *comparison, enum table_kind table)
{
    struct histogram scratch = {0};
    json_t *rows = json_array();
    FOR_EACH(const struct compared_row, row, comparison->tables[table])
        json_array_append_new(rows, row_to_json(row, comparison->side_count, table, &scratch));
    return rows;
}

json_t *comparison_to_json(const struct comparison *comparison)
{
    json_t *sides = json_array(), *differences = json_array();
    json_t *figures = json_array();
    for (size_t i = 0; i < comparison->side_count; i++)
        json_array_append_new(sides, side_to_json(&comparison->sides[i]));
    for (size_t i = 0; i < comparison->difference_count; i++)
        json_array_append_new(differences,
                              json_pack("{s:o, s:o}", "name",
                                        emit_string(comparison->differences[i].name), "values",
                                        emit_strings(&comparison->differences[i].values)));
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        json_array_append_new(figures, figure_to_json(comparison, figure));
    json_t *whole = json_pack("{s:s, s:i, s:o, s:o, s:o, s:o, s:o}", "format", "gpushim-comparison",
                              "version", 1, "sides", sides, "differences", differences, "findings",
                              emit_strings(&comparison->findings), "notes",
                              emit_strings(&comparison->notes), "figures", figures);
    for (enum table_kind table = 0; table < TABLE_COUNT; table++)
        json_object_set_new(whole, table_words[table].key, table_to_json(comparison, table));
    return whole;
}
