/* A record is a report that owns its storage: one read from a file, or the sum of several.
 *
 * Rows are histograms by name. A record's `report` is what the writers take, and is up to date
 * once record_seal() has been called. No figure of a record exceeds INT64_MAX, so that it can
 * always be written and read again.
 */
#ifndef GPUSHIM_CLI_RECORD_H
#define GPUSHIM_CLI_RECORD_H

#include "cli/input/sections.h"
#include "cli/input/sites.h"
#include "cli/memory.h"
#include "report/report.h"

/* The value of a setting on which the parts of a sum disagree. */
#define RECORD_MIXED "(mixed)"

#define FREE_WAIT_ROW "cudaFree device wait"

struct record_row {
    char *name;
    char *kind;
    UT_hash_handle hh;
    struct histogram histogram;
};

struct record_setting {
    char *name;
    char *value;
    UT_hash_handle hh;
};

struct record {
    struct report report;
    struct record_row *calls;
    struct sections sections;
    struct sites sites;
    struct record_setting *settings;
    struct strings cards;
    bool mixed_commands, mixed_drivers, mixed_ranks;
    size_t parts; /* how many records were added to this one */
};

/* All zeros is the empty record, and is what this leaves. */
void record_free(struct record *record);

void record_set_process(struct record *record, const struct report_process *process);
void record_add_card(struct record *record, const char *name);
void record_add_setting(struct record *record, const char *name, const char *value);
const char *record_setting(const struct record *record, const char *name); /* or NULL */

struct record_row *rows_find(struct record_row *rows, const char *name);

/* Finds the row, or adds an empty one. */
struct record_row *rows_get(struct record_row **rows, const char *name, const char *kind);

/* `part` is not empty. False if a figure would grow too large. */
bool rows_add_histogram(struct histogram *sum, const struct histogram *part);

/* The kind of a call that this release knows by name, or NULL. */
const char *rows_known_kind(const char *name);

/* Adds `part` to `sum`. False if a figure would grow too large; `sum` is then of no use. */
bool record_add(struct record *sum, const struct record *part);

void record_seal(struct record *record);

/* Whether any of it ran on the tests' driver, which stands in where there is no GPU. */
bool record_is_simulated(const struct record *record);

uint64_t record_processes(const struct record *record);

/* These add up over a sum's processes. */
uint64_t record_wall_ns(const struct record *record);
double record_kind_ns(const struct record *record, const char *kind);

/* The mean time of a process, less CUDA's start-up. */
double record_work_ns(const struct record *record);

#endif
