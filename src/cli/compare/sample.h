/* A sample is one figure's values over the repeats of a run. Two are compared by their medians,
 * and by the Mann-Whitney U test, which assumes nothing about how the values are spread. */
#ifndef GPUSHIM_CLI_SAMPLE_H
#define GPUSHIM_CLI_SAMPLE_H

#include <stdbool.h>
#include <stddef.h>

#define SIGNIFICANCE 0.05

/* With this many values on each side, the test can reach SIGNIFICANCE. */
#define FEWEST_REPEATS 4

/* All zeros is the empty sample. The values are in ascending order. */
struct sample {
    double *values;
    size_t count;
};

void sample_add(struct sample *sample, double value);
void sample_free(struct sample *sample);

/* NAN for an empty sample. */
double sample_median(const struct sample *sample);

/* The two-sided p-value, for samples that are not empty. It is exact, ties included, up to 50
 * values in all; beyond that it is the normal approximation, corrected for ties and continuity. */
double sample_mann_whitney(const struct sample *a, const struct sample *b);

/* The least p-value that samples of these sizes can give. */
double sample_least_p(size_t a_count, size_t b_count);

/* Whether samples of these sizes could ever differ significantly. A single value never does. */
bool sample_is_testable(size_t a_count, size_t b_count);

enum verdict {
    VERDICT_ABSENT,   /* one side has no such figure */
    VERDICT_UNTESTED, /* too few repeats to tell */
    VERDICT_NOISE,
    VERDICT_SIGNIFICANT,
};

struct change {
    enum verdict verdict;
    double amount;   /* from one median to the other */
    double fraction; /* of the baseline's median; infinite from 0 */
    double p;        /* NAN unless tested */
};

struct change sample_change(const struct sample *baseline, const struct sample *other);

#endif
