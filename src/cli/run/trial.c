#include "cli/run/trial.h"

#include "cli/input/inputs.h"
#include "cli/output/sink.h"
#include "cli/run/child.h"
#include "cli/run/environment.h"
#include "cli/run/scratch.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

struct files {
    char *expected, *output, *errors;
};

char *trial_folder(const struct trial *trial, const struct mode *mode)
{
    return string_format("%s/%s", trial->reports, mode->name);
}

static bool have_same_bytes(const char *a_path, const char *b_path)
{
    FILE *a = fopen(a_path, "re"), *b = fopen(b_path, "re");
    bool same = a && b;
    for (int byte = 0; same && byte != EOF;)
        same = (byte = getc_unlocked(a)) == getc_unlocked(b);
    if (a)
        fclose(a);
    if (b)
        fclose(b);
    return same;
}

static struct strings environment_of(const struct trial *trial, size_t index, const char *folder)
{
    if (index == MODE_BARE)
        return environment_bare();
    const struct mode *mode = &trial->modes[index];
    struct strings environment = environment_preloaded(trial->library, trial->invocation);
    environment_report_into(&environment, folder);
    environment_set(&environment, "GPUSHIM_POOL", index == MODE_MEASURED ? "off" : "on");
    if (index == MODE_MEASURED) {
        environment_set(&environment, "GPUSHIM_FREE", NULL);
        environment_set(&environment, "GPUSHIM_FILL", NULL);
        environment_set(&environment, "GPUSHIM_SERIALIZE", NULL);
    }
    if (mode->setting)
        environment_set(&environment, mode->setting->name, mode->name);
    return environment;
}

static bool save(const struct trial *trial, const struct mode *mode, const struct record *run)
{
    char *path = trial_folder(trial, mode);
    string_append(&path, "/run-%zu.json", mode->wall.count);
    struct sink sink;
    bool saved = sink_open_for(&sink, path, CONTENT_REPORT);
    if (saved) {
        report_write_json(&sink.text, &run->report);
        saved = sink_close(&sink);
    }
    free(path);
    return saved;
}

/* The processes of one run become one report. */
static bool collect(struct trial *trial, struct mode *mode, char *folder)
{
    if (inputs_count(folder) == 0) {
        child_explain_inactivity(trial->invocation->operands[0]);
        return false;
    }
    struct record run = {0};
    bool collected = inputs_sum(&folder, 1, NULL, &run) && save(trial, mode, &run);
    /* A process that was killed leaves a snapshot, which does not say how long it ran. */
    sample_add(&mode->work, run.report.complete ? record_work_ns(&run) : 0);
    sample_add(&mode->hits, (double)run.report.pool.hits);
    const char *serialize = record_setting(&run, "GPUSHIM_SERIALIZE");
    mode->serializes = serialize && strcmp(serialize, "off") != 0;
    trial->is_simulated |= record_is_simulated(&run);
    record_free(&run);
    return collected;
}

/* A fault ends the trial, unless the mode is an extra. Takes over `fault`. */
static int blame(struct trial *trial, size_t index, char *fault, const char *errors)
{
    struct mode *mode = &trial->modes[index];
    mode->fault = fault;
    if (mode->setting)
        return 0;
    if (index == MODE_BARE)
        complain("even without gpushim, %s %s", trial->invocation->operands[0], fault);
    else
        complain("the %s run %s, unlike the bare run", mode->name, fault);
    scratch_show_end(errors);
    return index == MODE_BARE ? EXIT_TROUBLE : EXIT_FINDING;
}

static int judge_run(struct trial *trial, size_t index, struct outcome outcome, struct files files)
{
    trial->interrupt = outcome.interrupt;
    if (!outcome.started || outcome.interrupt)
        return EXIT_TROUBLE;
    if (outcome.status != 0)
        return blame(trial, index, child_ending(outcome.status), files.errors);
    if (trial->same_output && !have_same_bytes(files.expected, files.output))
        return blame(trial, index,
                     string_copy(index == MODE_BARE ? "prints something else on each run"
                                                    : "printed something else"),
                     files.errors);
    return 0;
}

static int run_once(struct trial *trial, size_t index, struct files files, bool counts)
{
    char *folder = string_format("%s/processes", trial->scratch);
    if (mkdir(folder, 0700) != 0) {
        complain("cannot make %s: %s", folder, strerror(errno));
        free(folder);
        return EXIT_TROUBLE;
    }
    struct mode *mode = &trial->modes[index];
    struct strings environment = environment_of(trial, index, folder);
    struct streams streams = {trial->input, trial->same_output ? files.output : "/dev/null",
                              files.errors};
    struct outcome outcome = child_run(trial->invocation->operands, &environment, streams);
    int status = judge_run(trial, index, outcome, files);
    if (status == 0 && !mode->fault && counts) {
        sample_add(&mode->wall, (double)outcome.wall_ns);
        if (index != MODE_BARE && !collect(trial, mode, folder))
            status = EXIT_TROUBLE;
    }
    strings_free(&environment);
    scratch_remove(folder);
    return status;
}

static int run_round(struct trial *trial, struct order *order, size_t round, struct files files)
{
    size_t turns[MOST_MODES], count = 0;
    for (size_t index = 0; index < trial->mode_count; index++)
        if (!trial->modes[index].fault)
            turns[count++] = index;
    order_next_round(order, turns, count);
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        progress_show(round * trial->mode_count + i, trial->repeats * trial->mode_count,
                      trial->modes[turns[i]].name);
        status = run_once(trial, turns[i], files, true);
    }
    return status;
}

int trial_run(struct trial *trial)
{
    struct files files = {string_format("%s/expected", trial->scratch),
                          string_format("%s/output", trial->scratch),
                          string_format("%s/errors", trial->scratch)};
    progress_show(0, trial->repeats * trial->mode_count, "warm-up");
    int status = run_once(trial, MODE_BARE,
                          (struct files){files.expected, files.expected, files.errors}, false);
    struct order order = {.last = MODE_BARE};
    for (size_t round = 0; round < trial->repeats && status == 0; round++)
        status = run_round(trial, &order, round, files);
    progress_end();
    free(files.expected);
    free(files.output);
    free(files.errors);
    return status;
}
