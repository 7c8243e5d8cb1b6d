/* gpushim merge */
#include "cli/command.h"
#include "cli/input/inputs.h"
#include "cli/output/findings.h"
#include "cli/output/sink.h"

#include <unistd.h>

static bool tell(const struct record *sum, const char *path)
{
    struct sink sink;
    struct strings news = {0};
    strings_add(&news, "Merged %s report%s into %s.", readable_count(sum->parts).text,
                sum->parts == 1 ? "" : "s", path);
    if (!sum->report.complete)
        strings_add(&news, "Not all of them had finished, so the result is marked incomplete.");
    findings_of_slowest(&news, sum);
    sink_open(&sink, NULL);
    for (size_t i = 0; i < news.count; i++)
        terminal_prose(&sink.text, sink.screen, "", 0, news.items[i]);
    strings_free(&news);
    return sink_close(&sink);
}

static bool save(const struct record *sum, const char *path)
{
    struct sink sink;
    if (!sink_open_for(&sink, path, CONTENT_REPORT))
        return false;
    report_write_json(&sink.text, &sum->report);
    return sink_close(&sink) && (sink.fd == STDOUT_FILENO || tell(sum, path));
}

static int merge(const struct invocation *invocation)
{
    const char *path = invocation_value(invocation, "output");
    if (!path) {
        command_misused(invocation->command, "merge needs -o FILE for its result");
        return EXIT_TROUBLE;
    }
    struct record sum = {0};
    bool merged =
        inputs_sum(invocation->operands, invocation->operand_count, path, &sum) && save(&sum, path);
    record_free(&sum);
    return merged ? EXIT_SUCCESS : EXIT_TROUBLE;
}

const struct command command_merge = {
    .name = "merge",
    .operands = "FILE|DIR...",
    .summary = "Add up the reports of many processes, and name the slowest rank.",
    .details = (const char *const[]){"Histograms and counts add exactly. The result is a report "
                                     "like any other, and can be merged again.",
                                     NULL},
    .flags =
        (const struct flag[]){
            {"output", 'o', "FILE", "Where the result goes; - is stdout. Required."},
            {0},
        },
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .run = merge,
};
