/* What a trial found: a table of times, and the line to paste or "no gain". */
#include "cli/output/findings.h"
#include "cli/run/trial.h"

#include <math.h>
#include <string.h>

#define LEAST_GAIN 0.02
#define LEAST_EXTRA_GAIN 0.05 /* over the plain pool, to be worth a caveat */
#define MODE_COLUMNS 10
#define TIME_COLUMNS 10
#define SPREAD_COLUMNS 7
#define CHANGE_COLUMNS 13
#define WORK_GAP 8

static bool knows_work(const struct mode *mode)
{
    return mode->work.count > 0 && mode->work.values[0] > 0;
}

/* Start-up is long and varies, so the time without it shows a gain far sooner. Only a report
 * knows that time, which makes the measured mode its baseline. */
static const struct sample *time_of(const struct trial *trial, const struct mode *mode,
                                    const struct sample **baseline)
{
    const struct mode *measured = &trial->modes[MODE_MEASURED];
    bool by_work = knows_work(measured) && knows_work(mode);
    *baseline = by_work ? &measured->work : &trial->modes[MODE_BARE].wall;
    return by_work ? &mode->work : &mode->wall;
}

static struct change gain_of(const struct trial *trial, const struct mode *mode)
{
    const struct sample *baseline, *time = time_of(trial, mode, &baseline);
    return sample_change(baseline, time);
}

/* Each mode that is tried is another chance for noise to pass as a gain. */
static double significance_among(size_t tried)
{
    return SIGNIFICANCE / (double)tried;
}

size_t trial_fewest_repeats(const struct trial *trial)
{
    size_t repeats = FEWEST_REPEATS;
    while (sample_least_p(repeats, repeats) >= significance_among(trial->mode_count - MODE_POOLED))
        repeats++;
    return repeats;
}

/* Why this mode cannot be recommended, or NULL if it can. */
static const char *doubt_of(const struct trial *trial, const struct mode *mode)
{
    struct change gain = gain_of(trial, mode);
    struct change wall = sample_change(&trial->modes[MODE_BARE].wall, &mode->wall);
    if (sample_median(&mode->hits) == 0 && !mode->serializes)
        return "the pool had no freed memory to hand out again";
    if (gain.p >= significance_among(trial->mode_count - MODE_POOLED))
        return "the difference is within the noise; with more --repeats, a small gain may stand "
               "out";
    if (gain.amount > 0 || (wall.verdict == VERDICT_SIGNIFICANT && wall.amount > 0))
        return "the program is slower with the pool";
    return gain.fraction > -LEAST_GAIN ? "the pool saves less than 2%" : NULL;
}

static bool extra_beats(const struct trial *trial, const struct mode *extra,
                        const struct mode *other)
{
    struct change change = knows_work(extra) && knows_work(other)
                               ? sample_change(&other->work, &extra->work)
                               : sample_change(&other->wall, &extra->wall);
    return change.p < significance_among(trial->mode_count - MODE_POOLED - 1) &&
           change.fraction <= -LEAST_EXTRA_GAIN;
}

/* The mode with the greatest gain that is beyond doubt, or NULL. An extra mode has caveats, so it
 * must beat the plain pool, whether or not that is itself a gain. */
static const struct mode *winner_of(const struct trial *trial)
{
    const struct mode *pooled = &trial->modes[MODE_POOLED];
    const struct mode *winner = doubt_of(trial, pooled) ? NULL : pooled;
    for (const struct mode *extra = pooled + 1; extra < trial->modes + trial->mode_count; extra++)
        if (!extra->fault && !doubt_of(trial, extra) && extra_beats(trial, extra, pooled) &&
            (!winner || extra_beats(trial, extra, winner)))
            winner = extra;
    return winner;
}

static struct readable spread_of(const struct sample *sample, bool utf8)
{
    double median = sample_median(sample);
    double furthest = fmax(median - sample->values[0], sample->values[sample->count - 1] - median);
    struct readable words;
    struct text out = text_in(words.text, sizeof words.text);
    text_printf(&out, "%s%d%%", utf8 ? "±" : "+-", (int)fmin(round(100 * furthest / median), 999));
    return words;
}

static void add_time(struct text *out, struct screen screen, const struct sample *baseline,
                     const struct sample *time, bool is_last)
{
    readable_add_right(out, measure_text(MEASURE_TIME, sample_median(time), screen.utf8),
                       TIME_COLUMNS);
    readable_add_right(out, spread_of(time, screen.utf8), SPREAD_COLUMNS);
    if (time == baseline) {
        text_repeat(out, " ", is_last ? 0 : CHANGE_COLUMNS);
        return;
    }
    struct change change = sample_change(baseline, time);
    terminal_tone(out, screen, change_tone(change, MEASURE_TIME));
    readable_add_right(out, change_text(change), CHANGE_COLUMNS);
    terminal_tone(out, screen, TONE_PLAIN);
}

void trial_write_times(struct text *out, struct screen screen, const struct trial *trial)
{
    const struct mode *measured = &trial->modes[MODE_MEASURED];
    terminal_tone(out, screen, TONE_STRONG);
    text_printf(out, "%-*s%*s%*s%*s%*s", MODE_COLUMNS, "mode", TIME_COLUMNS + SPREAD_COLUMNS,
                "wall time", CHANGE_COLUMNS, "vs bare", WORK_GAP + TIME_COLUMNS + SPREAD_COLUMNS,
                "without CUDA start-up", CHANGE_COLUMNS, "vs measured");
    terminal_tone(out, screen, TONE_PLAIN);
    text_add(out, "\n");
    readable_add_rule(out, screen);
    for (const struct mode *mode = trial->modes; mode < trial->modes + trial->mode_count; mode++) {
        bool has_work = knows_work(mode) && knows_work(measured);
        readable_add_left(out, mode->name, screen.utf8, MODE_COLUMNS);
        if (mode->fault) {
            text_printf(out, " %s\n", mode->fault);
            continue;
        }
        add_time(out, screen, &trial->modes[MODE_BARE].wall, &mode->wall, !has_work);
        if (has_work) {
            text_repeat(out, " ", WORK_GAP);
            add_time(out, screen, &measured->work, &mode->work, true);
        }
        text_add(out, "\n");
    }
}

static const char *caveat_of(const struct mode *mode)
{
    if (strcmp(mode->name, "ordered") == 0)
        return "cudaFree no longer waits. A program that then reads pinned or managed results, "
               "stops a timer or checks for errors needs a sync of its own, and writers outside "
               "CUDA (RDMA, cuFile) are not ordered.";
    if (strcmp(mode->name, "submit") == 0)
        return "Threads take turns to launch. That helps only where they contend in the driver, "
               "and one launch that blocks holds up the others.";
    if (strcmp(mode->name, "device") == 0)
        return "One kernel at a time runs on a GPU. Kernels that wait for each other, as NCCL's "
               "do, will hang.";
    if (strcmp(mode->name, "sync") == 0)
        return "Every launch is waited for, which is meant for debugging. Kernels that wait for "
               "each other or for the host will stall.";
    return mode->setting->meaning;
}

static void add_caveats(struct text *out, struct screen screen, const struct trial *trial)
{
    struct strings caveats = {0};
    for (size_t i = MODE_POOLED + 1; i < trial->mode_count; i++) {
        const struct mode *mode = &trial->modes[i];
        strings_add(&caveats, "%s=%s: %s", mode->setting->name, mode->name, caveat_of(mode));
        if (mode->fault)
            string_append(&caveats.items[caveats.count - 1], " Do not use it: this program %s.",
                          mode->fault);
    }
    findings_write(out, screen, "caveats", &caveats);
    strings_free(&caveats);
}

static const char *scope_of(const struct trial *trial)
{
    return trial->is_simulated ? " on the simulated driver, which says nothing of a GPU" : "";
}

static char *describe_gain(const struct trial *trial, const struct mode *mode, bool utf8)
{
    const struct sample *baseline, *time = time_of(trial, mode, &baseline);
    double before = sample_median(baseline), after = sample_median(time);
    return string_format(
        "Gain%s: %s saves %s a run, and is %.2fx as fast%s (p=%.2g). The wall time is %s, against "
        "%s bare. To use it:",
        scope_of(trial), mode->setting ? mode->name : "the pool",
        measure_text(MEASURE_TIME, before - after, utf8).text, before / after,
        time == &mode->work ? " after start-up" : "", gain_of(trial, mode).p,
        measure_text(MEASURE_TIME, sample_median(&mode->wall), utf8).text,
        measure_text(MEASURE_TIME, sample_median(&trial->modes[MODE_BARE].wall), utf8).text);
}

static char *describe_no_gain(const struct trial *trial)
{
    size_t fewest = trial_fewest_repeats(trial);
    if (trial->repeats < fewest)
        return string_format("There is no verdict%s: with this many modes, %zu repeats cannot tell "
                             "any gain from noise. Use --repeats %zu or more.",
                             scope_of(trial), trial->repeats, fewest);
    return string_format("There is no gain%s: %s.", scope_of(trial),
                         doubt_of(trial, &trial->modes[MODE_POOLED]));
}

void trial_write_answer(struct text *out, struct screen screen, const struct trial *trial)
{
    const struct mode *winner = winner_of(trial);
    char *answer = winner ? describe_gain(trial, winner, screen.utf8) : describe_no_gain(trial);
    add_caveats(out, screen, trial);
    text_add(out, "\n");
    terminal_tone(out, screen, winner ? TONE_GOOD : TONE_STRONG);
    terminal_prose(out, screen, "", 0, answer);
    terminal_tone(out, screen, TONE_PLAIN);
    if (winner)
        trial_write_line(out, trial, winner, screen.utf8);
    free(answer);
}
