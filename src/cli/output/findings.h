/* Plain sentences that follow from the figures, the most telling first. */
#ifndef GPUSHIM_CLI_FINDINGS_H
#define GPUSHIM_CLI_FINDINGS_H

#include "cli/compare/comparison.h"

#define SIMULATED_WORDS "the simulated driver: the counts are real, but the times are not a GPU's."

/* What GPUSHIM_KERNELS showed, which the summary says in its own way. `who` opens a sentence. */
void findings_of_activity(struct strings *findings, const char *who, const struct record *record);

void findings_of_record(struct strings *findings, const struct record *record);
void findings_of_comparison(struct strings *findings, const struct comparison *comparison);

/* "The slowest of 4 processes is rank 2 ...". Adds nothing for a single process. */
void findings_of_slowest(struct strings *findings, const struct record *record);

/* Adds them under a label, in line with the summary's lists. */
void findings_write(struct text *out, struct screen screen, const char *label,
                    const struct strings *findings);

#endif
