/* gpushim compare */
#include "cli/command.h"
#include "cli/compare/gate.h"
#include "cli/output/emit.h"
#include "cli/output/sink.h"
#include "report/list.h"

#include <string.h>
#include <unistd.h>

struct gates {
    struct gate *items;
    size_t count;
    json_t *outcomes; /* of each gate on each side */
    bool failed;
};

static bool complain_of_gate(const char *text, const struct problem *problem)
{
    return complain("--fail-if '%.200s': %s", text, problem->text);
}

static bool parse_gates(const struct invocation *invocation, struct gates *gates)
{
    for (size_t i = 0; i < invocation->given_count; i++) {
        const struct given *given = &invocation->given[i];
        struct problem problem;
        if (strcmp(given->flag->name, "fail-if") != 0)
            continue;
        if (!gate_parse(given->value, &gates->items[gates->count], &problem))
            return complain_of_gate(given->value, &problem);
        gates->count++;
    }
    return true;
}

static bool load(const struct invocation *invocation, struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->side_count; i++)
        if (!comparison_add_runs(comparison, i, invocation->operands[i]))
            return false;
    comparison_finish(comparison);
    return true;
}

static bool judge(struct gates *gates, const struct comparison *comparison)
{
    for (const struct gate *gate = gates->items; gate < gates->items + gates->count; gate++) {
        struct problem problem;
        if (!gate_applies(gate, comparison, &problem))
            return complain_of_gate(gate->text, &problem);
        for (size_t side = 1; side < comparison->side_count; side++) {
            char *words;
            bool fails = gate_fails(gate, comparison, side, &words);
            gates->failed |= fails;
            json_array_append_new(gates->outcomes,
                                  json_pack("{s:o, s:i, s:b, s:s}", "rule", emit_string(gate->text),
                                            "side", (int)side, "failed", fails, "text", words));
            free(words);
        }
    }
    return true;
}

/* Without `out`, the failures go to stderr, where a CI log shows them whatever the format. */
static void write_outcomes(struct text *out, struct screen screen, const json_t *outcomes)
{
    size_t i;
    json_t *outcome;
    json_array_foreach(outcomes, i, outcome) {
        bool failed = json_is_true(json_object_get(outcome, "failed"));
        char *line = string_format(
            "%s is %s: %s", json_string_value(json_object_get(outcome, "rule")),
            failed ? "true" : "false", json_string_value(json_object_get(outcome, "text")));
        if (out) {
            text_add(out, i ? "" : "\n");
            terminal_tone(out, screen, failed ? TONE_BAD : TONE_GOOD);
            terminal_prose(out, screen, failed ? "FAILED" : "passed", LIST_LABEL_COLUMNS, line);
            terminal_tone(out, screen, TONE_PLAIN);
        } else if (failed) {
            complain("FAILED %s", line);
        }
        free(line);
    }
}

static bool show(const struct invocation *invocation, const struct comparison *comparison,
                 json_t *outcomes)
{
    const char *format = invocation_format(invocation);
    bool is_text = strcmp(format, "text") == 0;
    struct sink sink;
    if (!sink_open(&sink, invocation_value(invocation, "output")))
        return false;
    if (is_text) {
        comparison_write_text(&sink.text, comparison, sink.screen, true);
        write_outcomes(&sink.text, sink.screen, outcomes);
    } else {
        json_t *data = comparison_to_json(comparison);
        json_object_set(data, "gates", outcomes);
        if (strcmp(format, "json") == 0)
            emit_json(&sink.text, data);
        else
            emit_page(&sink.text, data, page_comparison_js);
    }
    if (!is_text || sink.fd != STDOUT_FILENO)
        write_outcomes(NULL, sink.screen, outcomes);
    return sink_close(&sink);
}

static int compare(const struct invocation *invocation)
{
    struct gates gates = {.items = memory_zeroed(invocation->given_count, sizeof(struct gate)),
                          .outcomes = json_array()};
    struct comparison comparison;
    comparison_init(&comparison, invocation->operands, invocation->operand_count);
    bool shown = parse_gates(invocation, &gates) && load(invocation, &comparison) &&
                 judge(&gates, &comparison) && show(invocation, &comparison, gates.outcomes);
    comparison_free(&comparison);
    for (size_t i = 0; i < gates.count; i++)
        gate_free(&gates.items[i]);
    free(gates.items);
    json_decref(gates.outcomes);
    return !shown ? EXIT_TROUBLE : gates.failed ? EXIT_FINDING : EXIT_SUCCESS;
}

const struct command command_compare = {
    .name = "compare",
    .operands = "A B [C...]",
    .summary = "Put runs side by side, with A as the baseline.",
    .details =
        (const char *const[]){"A side is a report, or a folder of repeats. With 4 or more repeats "
                              "a side, each change is tested (Mann-Whitney U), and ~ marks noise. "
                              "Single runs prove nothing, and are shown as they are.",
                              "Exit status: 0 for a pass, 1 if a --fail-if holds, 2 for bad usage "
                              "or unreadable input.",
                              NULL},
    .flags =
        (const struct flag[]){
            {"fail-if", 0, "RULE",
             "Fail if this holds for any side but A; repeatable. A limit with a sign is on the "
             "change, as in 'cudaMalloc.p99>+10%' or 'cudaFree.count>+0'; one without is on the "
             "value, as in 'run.wall>2s' or 'pool.hit_rate<90%'. A call has count, total, mean, "
             "min, p50, p90, p99 and max."},
            {"format", 'f', "text|json|html", "The default is the extension of --output, or text."},
            OUTPUT_FLAG,
            {0},
        },
    .fewest_operands = 2,
    .most_operands = MOST_SIDES,
    .run = compare,
};
