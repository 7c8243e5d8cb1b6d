/* gpushim doctor */
#include "cli/input/inputs.h"
#include "cli/output/sink.h"
#include "cli/output/terminal.h"
#include "cli/run/child.h"
#include "cli/run/environment.h"
#include "cli/run/library.h"
#include "cli/run/probe.h"
#include "cli/run/scratch.h"
#include "report/readable.h"

#include <sys/wait.h>
#include <unistd.h>

#define OLDEST_DRIVER 11080
#define WORDS_INDENT 22

/* Prints a check's outcome at once, since the next may take seconds. Returns `passed`. */
PRINTF_LIKE(4, 5)
static bool tell(struct sink *sink, bool passed, const char *subject, const char *format, ...)
{
    char *words, *label = string_format("%-8s%s", passed ? "ok" : "FAILED", subject);
    FORMAT_ARGUMENTS(words, format);
    terminal_tone(&sink->text, sink->screen, passed ? TONE_PLAIN : TONE_BAD);
    terminal_prose(&sink->text, sink->screen, label, WORDS_INDENT, words);
    terminal_tone(&sink->text, sink->screen, TONE_PLAIN);
    text_flush(&sink->text);
    free(label);
    free(words);
    return passed;
}

static bool check_driver(struct sink *sink)
{
    struct problem problem;
    int version = 0;
    if (!probe_driver(&version, &problem))
        return tell(sink, false, "driver",
                    "%s. Install NVIDIA's driver, or start the container "
                    "with access to the GPU.",
                    problem.text);
    return tell(sink, version >= OLDEST_DRIVER, "driver", "CUDA %s%s",
                readable_driver(version).text,
                version >= OLDEST_DRIVER ? "" : ", and gpushim needs 11.8 or later");
}

static bool check_devices(struct sink *sink)
{
    struct problem problem;
    struct strings devices = {0};
    bool found = probe_devices(&devices, &problem);
    for (size_t i = 0; i < devices.count; i++)
        tell(sink, true, "GPU", "%s", devices.items[i]);
    strings_free(&devices);
    return found ||
           tell(sink, false, "GPU", "%s. Check nvidia-smi and CUDA_VISIBLE_DEVICES.", problem.text);
}

static bool check_counts(struct sink *sink, const struct record *record)
{
    static const char *const calls[] = {"cudaMalloc", "cudaMemset", "cudaLaunchKernel",
                                        "cudaMemcpy", "cudaFree"};
    const int made = PROBE_ROUTES * PROBE_ROUNDS;
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        const struct record_row *row = rows_find(record->calls, calls[i]);
        uint64_t seen = row ? row->histogram.count : 0;
        if (seen != (uint64_t)made)
            return tell(sink, false, "interception", "%s of %d %s calls were seen",
                        readable_count(seen).text, made, calls[i]);
    }
    tell(sink, true, "interception", "all %d calls were seen, through dlsym and cuGetProcAddress",
         made * (int)COUNT_OF(calls));
    uint64_t hits = record->report.pool.hits;
    return tell(sink, hits > 0, "pool",
                "%s of %d allocations reused memory, and all read back right",
                readable_count(hits).text, made);
}

/* The run is judged on default settings, so that the user's own cannot fail it. */
static struct outcome run_probe(const struct invocation *invocation, const char *library,
                                const char *folder, const char *errors)
{
    struct strings environment = environment_preloaded(library, invocation);
    for (size_t i = 0; i < SETTING_COUNT; i++)
        environment_set(&environment, setting_table[i].name, NULL);
    environment_report_into(&environment, folder);
    char *argv[] = {"/proc/self/exe", "doctor", "--probe", NULL};
    struct outcome outcome = child_run(argv, &environment, (struct streams){.errors = errors});
    strings_free(&environment);
    return outcome;
}

static bool check_interception(struct sink *sink, const struct invocation *invocation,
                               const char *library)
{
    child_hold_signals();
    char *folder = scratch_create();
    if (!folder)
        return tell(sink, false, "interception", "not tried, for lack of a temporary folder");
    char *errors = string_format("%s/errors", folder);
    struct outcome outcome = run_probe(invocation, library, folder, errors);
    char *ending = child_ending(outcome.status);
    struct record record = {0};
    bool passed = false;
    if (outcome.status != 0)
        tell(sink, false, "interception", "the small run %s", ending);
    else if (inputs_count(folder) == 0 || !inputs_sum(&folder, 1, NULL, &record))
        tell(sink, false, "interception",
             "the small run left no report, so the library saw nothing");
    else
        passed = check_counts(sink, &record);
    if (!passed)
        scratch_show_end(errors);
    if (record_is_simulated(&record))
        terminal_prose(&sink->text, sink->screen, "note", WORDS_INDENT,
                       "This is the simulated driver, so these checks say nothing of a GPU.");
    record_free(&record);
    free(ending);
    free(errors);
    scratch_remove(folder);
    return passed;
}

static int probe(void)
{
    struct problem problem;
    if (probe_work(&problem))
        return EXIT_SUCCESS;
    complain("%s", problem.text);
    return EXIT_FINDING;
}

static int doctor(const struct invocation *invocation)
{
    if (invocation_value(invocation, "probe"))
        return probe();
    child_shield_from_threads();
    struct sink sink;
    sink_open(&sink, NULL);
    char *library = library_find(invocation);
    bool has_library = tell(&sink, library, "library", "%s", library ? library : "not found");
    bool healthy = check_driver(&sink) && check_devices(&sink) && has_library &&
                   check_interception(&sink, invocation, library);
    free(library);
    bool is_written = sink_close(&sink);
    struct settings asked;
    settings_peek("GPUSHIM_LOG", &asked);
    if (asked.log == LOG_LEVEL_OFF)
        unsetenv("GPUSHIM_LOG"); /* whoever asks the doctor wants the warnings */
    environment_warn_of_mistakes(invocation);
    return !is_written ? EXIT_TROUBLE : healthy ? EXIT_SUCCESS : EXIT_FINDING;
}

const struct command command_doctor = {
    .name = "doctor",
    .operands = "",
    .summary = "Check the library, the driver and the GPU, and prove that calls are intercepted.",
    .details = (const char *const[]){"The proof is a small run on the first GPU, which needs no "
                                     "CUDA Toolkit. Exits with 1 if a check fails. A mistake in a "
                                     "GPUSHIM_* variable gets a warning.",
                                     NULL},
    .flags = (const struct flag[]){LIBRARY_FLAG, {"probe", 0, NULL, NULL}, {0}},
    .run = doctor,
};
