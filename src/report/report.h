/* What is known about one process: the data model behind both the summary and the JSON file.
 *
 * A report points at its strings and arrays and owns none of them. Strings may hold any bytes;
 * each writer escapes them for its own medium. Writers allocate nothing and use no global state.
 */
#ifndef GPUSHIM_REPORT_REPORT_H
#define GPUSHIM_REPORT_REPORT_H

#include "base/figures.h"
#include "base/text.h"
#include "report/activity.h"
#include "report/histogram.h"
#include "report/screen.h"
#include "report/sites.h"

#define REPORT_FORMAT "gpushim-report"
#define REPORT_VERSION 1

struct report_process {
    int pid;
    int rank; /* negative outside any launcher */
    const char *host;
    const char *job;      /* equal for the processes of one job on one host */
    uint64_t start_ticks; /* tells this process from a later one with the same pid */
    uint64_t started_unix_ns;
    uint64_t wall_ns;
    uint64_t reset_ns; /* wall_ns at the last reset of the histograms, or 0 */
    const char *command;
};

struct report_setting {
    const char *name;
    const char *value;
};

struct report_call {
    const char *name;
    const char *kind;                  /* startup, allocate, free, launch, sync, copy or wait */
    const struct histogram *histogram; /* never empty */
};

/* All zeros unless the report is a sum, whose `process` is then the one that ran longest. */
struct report_merged {
    uint64_t processes;
    uint64_t total_wall_ns;
};

struct report {
    bool complete;
    struct report_merged merged;
    struct report_process process;
    int driver_version; /* as cuDriverGetVersion gives it; 0 if no device was used */
    const char *const *cards;
    size_t card_count;
    const struct report_setting *settings;
    size_t setting_count;
    const struct report_call *calls; /* the greatest total first */
    size_t call_count;
    struct pool_figures pool;
    struct report_activity activity;
    struct report_sites sites;
};

bool report_is_off(const struct report *report, const char *setting);

void report_write_json(struct text *out, const struct report *report);

/* `path` is where the report was saved, or NULL. */
void report_write_summary(struct text *out, const struct report *report, const char *path,
                          struct screen screen);

#endif
