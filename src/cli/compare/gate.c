#include "cli/compare/gate.h"

#include "base/quantity.h"

#include <math.h>
#include <string.h>

#define EXAMPLE "as in 'cudaMalloc.p99>+10%%'"

static char *trim(char *string)
{
    size_t length = strlen(string += strspn(string, " \t"));
    while (length > 0 && strchr(" \t\r\n", string[length - 1]))
        string[--length] = '\0';
    return string;
}

static bool refuse_name(struct problem *problem, const char *name, char *allowed)
{
    refuse(problem, "'%.40s' is unknown; expected one of%s", name, allowed);
    free(allowed);
    return false;
}

static bool parse_subject(const char *owner, const char *name, struct gate *gate,
                          struct problem *problem)
{
    char *allowed = NULL;
    for (gate->figure = 0; gate->figure < FIGURE_COUNT; gate->figure++) {
        struct figure_label label = figure_label(gate->figure);
        if (strcmp(owner, label.group) != 0)
            continue;
        if (ascii_equal_ignoring_case(name, label.name)) {
            gate->measure = figure_measure(gate->figure);
            free(allowed);
            return true;
        }
        string_append(&allowed, " %s", label.name);
    }
    if (allowed)
        return refuse_name(problem, name, allowed);
    for (gate->metric = 0; gate->metric < METRIC_COUNT; gate->metric++) {
        if (ascii_equal_ignoring_case(name, metric_name(gate->metric))) {
            gate->measure = metric_measure(gate->metric);
            gate->call = string_copy(owner);
            free(allowed);
            return true;
        }
        string_append(&allowed, " %s", metric_name(gate->metric));
    }
    return refuse_name(problem, name, allowed);
}

static bool parse_amount(const char *text, struct gate *gate, struct problem *problem)
{
    static const struct unit plain[] = {{"", 1}, {NULL, 0}};
    static const struct unit none[] = {{NULL, 0}}; /* parse_limit() has taken any valid share */
    static const struct {
        const struct unit *units;
        const char *example;
    } measures[] = {
        [MEASURE_COUNT] = {plain, "a whole number such as 100"},
        [MEASURE_TIME] = {duration_units, "a time with its unit, such as 50us"},
        [MEASURE_BYTES] = {size_units, "a size such as 512MiB"},
        [MEASURE_SHARE] = {none, "a share such as 90%"},
    };
    uint64_t amount;
    bool valid = quantity_parse(text, measures[gate->measure].units, &amount);
    bool is_zero = !text[strspn(text, "0.")], has_unit = text[strspn(text, "0123456789. ")];
    if (valid && gate->measure == MEASURE_TIME)
        valid = is_zero || has_unit;
    if (valid && gate->measure == MEASURE_COUNT)
        valid = !strchr(text, '.');
    if (!valid)
        return refuse(problem, "'%.40s' is no limit; expected %s, or a change such as +10%%", text,
                      measures[gate->measure].example);
    gate->limit = (double)amount;
    return true;
}

static bool parse_limit(char *text, struct gate *gate, struct problem *problem)
{
    bool is_negative = *text == '-', is_change = is_negative || *text == '+';
    uint64_t parts;
    text = trim(text + is_change);
    if (quantity_parse(text, share_units, &parts)) {
        if (!is_change && gate->measure != MEASURE_SHARE)
            return refuse(problem, "a change needs its sign: +%.40s or -%.40s", text, text);
        gate->basis = is_change ? GATE_FRACTION : GATE_VALUE;
        gate->limit = (double)parts / PARTS_PER_WHOLE;
    } else {
        if (!parse_amount(text, gate, problem))
            return false;
        gate->basis = is_change ? GATE_AMOUNT : GATE_VALUE;
    }
    gate->limit *= is_negative ? -1 : 1;
    return true;
}

/* Read from the end, since a name may itself hold dots and angle brackets. */
static bool parse_copy(char *text, struct gate *gate, struct problem *problem)
{
    char *sign = NULL;
    for (char *found = strpbrk(text, "<>"); found; found = strpbrk(found + 1, "<>"))
        sign = found;
    if (!sign)
        return refuse(problem, "expected > or <, " EXAMPLE "; a shell needs the quotes");
    gate->above = *sign == '>';
    gate->or_equal = sign[1] == '=';
    *sign = '\0';
    char *dot = strrchr(text, '.');
    if (dot)
        *dot = '\0';
    if (!dot || !*trim(text))
        return refuse(problem, "expected a call, a dot and a metric, " EXAMPLE);
    return parse_subject(trim(text), trim(dot + 1), gate, problem) &&
           parse_limit(trim(sign + 1 + gate->or_equal), gate, problem);
}

bool gate_parse(const char *text, struct gate *gate, struct problem *problem)
{
    *gate = (struct gate){.text = text};
    char *copy = string_copy(text);
    bool valid = parse_copy(copy, gate, problem);
    free(copy);
    if (!valid)
        gate_free(gate);
    return valid;
}

void gate_free(struct gate *gate)
{
    free(gate->call);
    gate->call = NULL;
}

static const struct sample *sample_of(const struct gate *gate, const struct comparison *comparison,
                                      size_t side)
{
    static double zero;
    static const struct sample never_called = {&zero, 1};
    if (!gate->call)
        return &comparison->sides[side].figures[gate->figure];
    enum table_kind table;
    const struct compared_row *row = comparison_find(comparison, gate->call, &table);
    return row ? &row->cells[side].metrics[gate->metric] : &never_called;
}

bool gate_applies(const struct gate *gate, const struct comparison *comparison,
                  struct problem *problem)
{
    enum table_kind table = TABLE_CALLS;
    bool is_found = gate->call && comparison_find(comparison, gate->call, &table);
    if (table == TABLE_RANGE_CALLS && gate->metric > METRIC_MEAN)
        return refuse(problem, "a call in a range has only count, total and mean");
    size_t first_needed = gate->basis == GATE_VALUE ? 1 : 0;
    for (size_t i = first_needed; i < comparison->side_count; i++) {
        const struct side *side = &comparison->sides[i];
        if (table != TABLE_CALLS && !table_was_recorded(&side->sum.report, table))
            return refuse(problem, "%.200s did not measure %s", side->label,
                          table_words[table].key);
        if (gate->call && table == TABLE_CALLS && !table_was_recorded(&side->sum.report, table))
            return refuse(problem, "%.200s has no calls: it ran with GPUSHIM_STATS=off",
                          side->label);
        if (!gate->call && side->figures[gate->figure].count == 0)
            return refuse(problem, "%.200s has no such figure", side->label);
    }
    if (!gate->call || is_found)
        return true;
    if (gate->metric <= METRIC_TOTAL && rows_known_kind(gate->call))
        return true;
    return refuse(problem, "no side made a call named '%.200s'", gate->call);
}

static bool is_beyond_limit(const struct gate *gate, double value)
{
    if (value == gate->limit)
        return gate->or_equal;
    return gate->above ? value > gate->limit : value < gate->limit;
}

bool gate_fails(const struct gate *gate, const struct comparison *comparison, size_t side,
                char **words)
{
    const struct sample *baseline = sample_of(gate, comparison, 0);
    const struct sample *sample = sample_of(gate, comparison, side);
    double value = sample_median(sample);
    if (isnan(value)) {
        *words = string_format("%c made no such call", side_letter(side));
        return false;
    }
    *words = string_format("%c has %s", side_letter(side),
                           measure_text(gate->measure, value, true).text);
    if (gate->basis == GATE_VALUE)
        return is_beyond_limit(gate, value);

    struct change change = sample_change(baseline, sample);
    if (change.verdict == VERDICT_ABSENT) {
        string_append(words, ", and A made no such call");
        return gate->above;
    }
    bool is_noise = change.verdict == VERDICT_NOISE && change.amount != 0;
    string_append(words, " against A's %s (%s)",
                  measure_text(gate->measure, sample_median(baseline), true).text,
                  is_noise ? "within the noise" : change_text(change).text);
    double moved = gate->basis == GATE_FRACTION ? change.fraction : change.amount;
    return is_beyond_limit(gate, is_noise ? 0 : moved);
}
