/* A gate is a condition under which a comparison fails, such as cudaMalloc.p99>+10%.
 *
 * A limit with a sign is on the change from the baseline, and one without is on the value itself.
 * Each side but the baseline is judged. A change that repeats show to be noise never fails.
 */
#ifndef GPUSHIM_CLI_GATE_H
#define GPUSHIM_CLI_GATE_H

#include "cli/compare/comparison.h"

enum gate_basis {
    GATE_VALUE,
    GATE_AMOUNT,
    GATE_FRACTION,
};

struct gate {
    const char *text; /* as given; the caller's */
    char *call;       /* NULL if the gate is on a figure */
    enum metric metric;
    enum figure figure;
    enum measure measure;
    enum gate_basis basis;
    bool above, or_equal;
    double limit;
};

/* Needs gate_free() only if it returns true. */
bool gate_parse(const char *text, struct gate *gate, struct problem *problem);
void gate_free(struct gate *gate);

/* False if the reports cannot answer it: a gate that is never tried would pass for ever. */
bool gate_applies(const struct gate *gate, const struct comparison *comparison,
                  struct problem *problem);

/* Whether the side fails. The caller frees `*words`, which give the figures behind that. */
bool gate_fails(const struct gate *gate, const struct comparison *comparison, size_t side,
                char **words);

#endif
