/* A trial runs one program in several modes, again and again, and keeps what each run measured.
 *
 * A warm-up run comes first and is not counted. Each round then runs every mode once: see order.h.
 */
#ifndef GPUSHIM_CLI_TRIAL_H
#define GPUSHIM_CLI_TRIAL_H

#include "cli/command.h"
#include "cli/compare/comparison.h"
#include "cli/run/order.h"

/* Those after MODE_POOLED are extra: the pool, and one more setting. */
enum {
    MODE_BARE,
    MODE_MEASURED,
    MODE_POOLED,
};

struct mode {
    const char *name;
    const struct setting *setting; /* that an extra mode sets to its name */
    char *fault;                   /* why an extra mode was given up, or NULL */
    struct sample wall;            /* from outside: from fork to exit */
    struct sample work;            /* from the reports, and so empty for the bare mode */
    struct sample hits;
    bool serializes; /* as its reports say */
};

struct trial {
    const struct invocation *invocation;
    const char *library;
    const char *scratch;
    const char *reports; /* gets MODE/run-N.json */
    const char *input;
    bool same_output;
    size_t repeats;
    struct mode modes[MOST_MODES];
    size_t mode_count;
    bool is_simulated;
    int interrupt; /* the signal that ended the trial, or 0 */
};

/* Returns 0, or an exit status after a complaint or an interrupt. */
int trial_run(struct trial *trial);

/* Where a mode's reports are. The caller frees it. */
char *trial_folder(const struct trial *trial, const struct mode *mode);

/* The repeats without which no gain can be proved, for this many modes. */
size_t trial_fewest_repeats(const struct trial *trial);

/* The modes' times, and the answer with its caveats. */
void trial_write_times(struct text *out, struct screen screen, const struct trial *trial);
void trial_write_answer(struct text *out, struct screen screen, const struct trial *trial);

/* The line to paste, with which the answer ends. */
void trial_write_line(struct text *out, const struct trial *trial, const struct mode *mode,
                      bool utf8);

#endif
