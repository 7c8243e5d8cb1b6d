/* gpushim report */
#include "cli/command.h"
#include "cli/input/inputs.h"
#include "cli/input/resolve.h"
#include "cli/output/emit.h"
#include "cli/output/export.h"
#include "cli/output/findings.h"
#include "cli/output/sink.h"
#include "cli/output/sites_json.h"

#include <string.h>

static void write_text(struct sink *sink, const struct record *record, const struct strings *notes)
{
    struct strings findings = {0};
    findings_of_record(&findings, record);
    report_write_summary(&sink->text, &record->report, NULL, sink->screen);
    findings_write(&sink->text, sink->screen, "findings", &findings);
    findings_write(&sink->text, sink->screen, "notes", notes);
    strings_free(&findings);
}

static void write_page(struct text *out, const struct record *record, char *label,
                       const struct strings *notes)
{
    struct comparison alone;
    comparison_init(&alone, &label, 1);
    comparison_add_run(&alone, 0, record, label);
    comparison_finish(&alone);
    for (size_t i = 0; i < notes->count; i++)
        strings_add(&alone.notes, "%s", notes->items[i]);
    json_t *page = comparison_to_json(&alone);
    json_object_set_new(page, "sites", sites_to_json(&record->report.sites));
    emit_page(out, page, page_comparison_js);
    comparison_free(&alone);
}

/* The flag's parser has seen to it that the key is one of them. */
static enum table_kind table_named(const char *key)
{
    enum table_kind table = TABLE_CALLS;
    while (key && table + 1 < TABLE_COUNT && strcmp(key, table_words[table].key) != 0)
        table++;
    return table;
}

static bool export_table(const struct invocation *invocation, const struct report *report,
                         bool is_csv)
{
    const char *rows = invocation_value(invocation, "rows");
    const char *call = invocation_value(invocation, "call");
    enum table_kind table = table_named(rows);
    if (!is_csv && table == TABLE_RANGE_CALLS)
        return command_misused(invocation->command, "the calls in a range have no histograms");
    if (table != TABLE_CALLS && report->activity.gpu.coverage == COVERAGE_OFF)
        return complain("the report has no %s: it ran without GPUSHIM_KERNELS=on", rows);
    if (call && !table_has(report, table, call))
        return complain("the report has no %s named '%s'", table_words[table].one, call);
    struct sink sink;
    if (!sink_open(&sink, invocation_value(invocation, "output")))
        return false;
    if (is_csv)
        export_csv(&sink.text, report, table, call);
    else
        export_hgrm(&sink.text, report, table, call);
    return sink_close(&sink);
}

static bool show(const struct invocation *invocation, struct record *record)
{
    const char *format = invocation_format(invocation);
    bool is_csv = strcmp(format, "csv") == 0;
    if (is_csv || strcmp(format, "hgrm") == 0)
        return export_table(invocation, &record->report, is_csv);
    if (invocation_value(invocation, "call"))
        return command_misused(invocation->command, "--call needs --format csv or hgrm");
    if (invocation_value(invocation, "rows"))
        return command_misused(invocation->command, "--rows needs --format csv or hgrm");
    struct sink sink;
    bool is_json = strcmp(format, "json") == 0;
    if (!sink_open_for(&sink, invocation_value(invocation, "output"),
                       is_json ? CONTENT_REPORT : CONTENT_OTHER))
        return false;
    struct strings notes = {0};
    resolve_sites(record, &notes);
    if (is_json)
        report_write_json(&sink.text, &record->report);
    else if (strcmp(format, "html") == 0)
        write_page(&sink.text, record, invocation->operands[0], &notes);
    else
        write_text(&sink, record, &notes);
    strings_free(&notes);
    return sink_close(&sink);
}

static int report(const struct invocation *invocation)
{
    struct record record = {0};
    bool shown = inputs_sum(invocation->operands, invocation->operand_count, NULL, &record) &&
                 show(invocation, &record);
    record_free(&record);
    return shown ? EXIT_SUCCESS : EXIT_TROUBLE;
}

const struct command command_report = {
    .name = "report",
    .operands = "FILE|DIR...",
    .summary = "Show a report, and what follows from its figures.",
    .details = (const char *const[]){"Several reports are added up, as by merge. A folder stands "
                                     "for its *.json files, and - for stdin.",
                                     NULL},
    .flags =
        (const struct flag[]){
            {"format", 'f', "text|json|csv|hgrm|html",
             "csv has the columns of Nsight Systems' cuda_api_sum, hgrm is HdrHistogram's "
             "percentile text in microseconds, and html is one page that needs no network. The "
             "default is the extension of --output, or text."},
            OUTPUT_FLAG,
            {"rows", 0, TABLE_KEYS,
             "With csv or hgrm, which rows to write. All but calls, the default, come from "
             "GPUSHIM_KERNELS=on."},
            {"call", 0, "NAME", "With csv or hgrm, write only the row of this name."},
            {0},
        },
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .run = report,
};
