/* gpushim ab */
#include "base/quantity.h"
#include "cli/output/sink.h"
#include "cli/run/child.h"
#include "cli/run/destinations.h"
#include "cli/run/environment.h"
#include "cli/run/library.h"
#include "cli/run/scratch.h"
#include "cli/run/trial.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define USUAL_REPEATS "7"
#define MOST_REPEATS 1000

static void add_extra_modes(struct trial *trial, const char *setting_name)
{
    const struct setting *setting = setting_named(setting_name);
    if (trial->invocation->settings[setting - setting_table])
        return;
    for (const char *const *choice = setting_choices(setting); *choice; choice++)
        if (strcmp(*choice, setting->fallback) != 0)
            trial->modes[trial->mode_count++] = (struct mode){.name = *choice, .setting = setting};
}

static bool plan(struct trial *trial)
{
    const struct invocation *invocation = trial->invocation;
    const char *asked = invocation_value(invocation, "repeats");
    const char *digits = asked ? asked : USUAL_REPEATS,
               *input = invocation_value(invocation, "input");
    uint64_t repeats;
    if (!quantity_read_digits(&digits, &repeats) || *digits || repeats < FEWEST_REPEATS ||
        repeats > MOST_REPEATS)
        return complain("--repeats takes a number from %d, the fewest that can prove a gain, to %d",
                        FEWEST_REPEATS, MOST_REPEATS);
    struct stat file;
    if (input && (access(input, R_OK) != 0 || stat(input, &file) != 0))
        return complain("--input %s: %s", input, strerror(errno));
    if (input && !S_ISREG(file.st_mode) && !S_ISCHR(file.st_mode))
        return complain("--input %s: every run reads it anew, so it must be a file", input);
    trial->repeats = repeats;
    trial->input = input ? input : "/dev/null";
    trial->same_output = invocation_value(invocation, "same-output");
    if (invocation_value(invocation, "all")) {
        add_extra_modes(trial, "GPUSHIM_FREE");
        add_extra_modes(trial, "GPUSHIM_SERIALIZE");
    }
    if (repeats < trial_fewest_repeats(trial))
        complain("warning: with --all, %zu repeats cannot prove a gain, so there will be times but "
                 "no verdict; use --repeats %zu or more",
                 trial->repeats, trial_fewest_repeats(trial));
    environment_warn_of_mistakes(invocation);
    return destinations_check(invocation);
}

/* Reports of an earlier trial would pass for repeats of this one. */
static bool prepare_folder(struct trial *trial)
{
    const char *kept = invocation_value(trial->invocation, "keep");
    trial->reports = kept ? kept : trial->scratch;
    if (kept && mkdir(kept, 0777) != 0 && errno != EEXIST)
        return complain("--keep %s: %s", kept, strerror(errno));
    bool ready = true;
    for (size_t i = MODE_MEASURED; ready && i < trial->mode_count; i++) {
        char *folder = trial_folder(trial, &trial->modes[i]);
        rmdir(folder);
        ready = mkdir(folder, 0777) == 0;
        if (!ready && errno == EEXIST)
            complain("--keep: %s is there from before, and would be mixed with these runs; remove "
                     "it, or name another folder",
                     folder);
        else if (!ready)
            complain("--keep: cannot make %s: %s", folder, strerror(errno));
        free(folder);
    }
    return ready;
}

static bool show(const struct trial *trial)
{
    struct strings names = {0}, folders = {0};
    for (size_t i = MODE_MEASURED; i < trial->mode_count; i++) {
        char *folder = trial_folder(trial, &trial->modes[i]);
        if (!trial->modes[i].fault) {
            strings_add(&names, "%s", trial->modes[i].name);
            strings_add(&folders, "%s", folder);
        }
        free(folder);
    }
    struct comparison comparison;
    comparison_init(&comparison, names.items, names.count);
    comparison.omits_simulation = true;
    bool shown = true;
    for (size_t i = 0; shown && i < folders.count; i++)
        shown = comparison_add_runs(&comparison, i, folders.items[i]);
    if (shown) {
        struct sink sink;
        comparison_finish(&comparison);
        strings_free(&comparison.findings); /* the answer weighs more than they do */
        sink_open(&sink, NULL);
        trial_write_times(&sink.text, sink.screen, trial);
        text_add(&sink.text, "\n");
        comparison_write_text(&sink.text, &comparison, sink.screen, false);
        trial_write_answer(&sink.text, sink.screen, trial);
        shown = sink_close(&sink);
    }
    comparison_free(&comparison);
    strings_free(&names);
    strings_free(&folders);
    return shown;
}

static int ab(const struct invocation *invocation)
{
    struct trial trial = {
        .invocation = invocation,
        .modes = {{.name = "bare"}, {.name = "measured"}, {.name = "pooled"}},
        .mode_count = MODE_POOLED + 1,
    };
    char *library = plan(&trial) ? library_find(invocation) : NULL;
    if (!library)
        return EXIT_TROUBLE;
    child_hold_signals();
    char *scratch = scratch_create();
    trial.library = library;
    trial.scratch = scratch;
    int status = scratch && prepare_folder(&trial) ? trial_run(&trial) : EXIT_TROUBLE;
    if (status == 0 && !show(&trial))
        status = EXIT_TROUBLE;
    for (struct mode *mode = trial.modes; mode < trial.modes + trial.mode_count; mode++) {
        free(mode->fault);
        sample_free(&mode->wall);
        sample_free(&mode->work);
        sample_free(&mode->hits);
    }
    scratch_remove(scratch);
    free(library);
    return trial.interrupt ? child_leave_as(W_EXITCODE(0, trial.interrupt)) : status;
}

const struct command command_ab = {
    .name = "ab",
    .operands = "CMD [ARG...]",
    .summary = "Find out whether the pool makes a program faster.",
    .details =
        (const char *const[]){"Runs it bare, measured only, and pooled, in interleaved repeats "
                              "after one warm-up. Prints the times and the comparison, and ends "
                              "with the line to paste, or with \"no gain\".",
                              "Exit status: 0 with or without a gain; 1 if the program fails or "
                              "prints something else under gpushim; 2 for bad usage, or if it "
                              "fails without gpushim or makes no CUDA call.",
                              NULL},
    .flags =
        (const struct flag[]){
            {"repeats", 'n', "N",
             "Runs of each mode: 4 or more, or 5 for a verdict with --all. The default "
             "is " USUAL_REPEATS "."},
            {"same-output", 0, NULL, "Check that every run prints the same on stdout."},
            {"all", 0, NULL, "Also try the other free and serialization modes."},
            {"input", 0, "FILE", "Give every run this file on stdin, which is otherwise empty."},
            {"keep", 0, "DIR", "Keep the reports here, in a folder for each mode, for compare."},
            LIBRARY_FLAG,
            {0},
        },
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .runs_program = true,
    .own_settings = (const char *const[]){"GPUSHIM_POOL", "GPUSHIM_STATS", "GPUSHIM_SUMMARY",
                                          "GPUSHIM_OUTPUT", NULL},
    .run = ab,
};
