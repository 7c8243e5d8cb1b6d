#include "cli/compare/sample.h"

#include "cli/memory.h"

#include <math.h>

#define MOST_EXACT 50

void sample_add(struct sample *sample, double value)
{
    sample->values = memory_grow(sample->values, sample->count, sizeof value);
    size_t place = sample->count++;
    for (; place > 0 && sample->values[place - 1] > value; place--)
        sample->values[place] = sample->values[place - 1];
    sample->values[place] = value;
}

void sample_free(struct sample *sample)
{
    free(sample->values);
    *sample = (struct sample){0};
}

double sample_median(const struct sample *sample)
{
    if (sample->count == 0)
        return NAN;
    return (sample->values[(sample->count - 1) / 2] + sample->values[sample->count / 2]) / 2;
}

/* Equal values share the mean of their ranks. Ranks are doubled, which keeps them whole. */
struct ranking {
    size_t ranks[MOST_EXACT];
    size_t sum_of_a;
    double ties; /* the sum of t^3 - t over the groups of t equal values */
};

static struct ranking rank(const struct sample *a, const struct sample *b)
{
    struct ranking ranking = {0};
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        bool from_a = j == b->count || (i < a->count && a->values[i] < b->values[j]);
        double value = from_a ? a->values[i] : b->values[j];
        size_t before = i + j, before_in_a = i;
        while (i < a->count && a->values[i] == value)
            i++;
        while (j < b->count && b->values[j] == value)
            j++;
        size_t shared = before + 1 + i + j;
        for (size_t place = before; place < i + j && place < MOST_EXACT; place++)
            ranking.ranks[place] = shared;
        ranking.sum_of_a += (i - before_in_a) * shared;
        ranking.ties += pow((double)(i + j - before), 3) - (double)(i + j - before);
    }
    return ranking;
}

/* Counts the ways to pick `picks` of the ranks for each sum, and returns the lesser tail. */
static double exact_tail(const struct ranking *ranking, size_t picks, size_t all)
{
    size_t sums = all * (all + 1) + 1;
    double *ways = memory_zeroed((picks + 1) * sums, sizeof *ways);
    ways[0] = 1;
    for (size_t i = 0; i < all; i++)
        for (size_t picked = picks; picked > 0; picked--)
            for (size_t sum = ranking->ranks[i]; sum < sums; sum++)
                ways[picked * sums + sum] += ways[(picked - 1) * sums + sum - ranking->ranks[i]];
    double below = 0, above = 0, total = 0;
    for (size_t sum = 0; sum < sums; sum++) {
        double count = ways[picks * sums + sum];
        below += sum <= ranking->sum_of_a ? count : 0;
        above += sum >= ranking->sum_of_a ? count : 0;
        total += count;
    }
    free(ways);
    return fmin(below, above) / total;
}

static double normal_tail(const struct ranking *ranking, double a_count, double b_count)
{
    double all = a_count + b_count;
    double distance = fabs((double)ranking->sum_of_a - a_count * (all + 1)) / 2 - 0.5;
    double variance = a_count * b_count / 12 * (all + 1 - ranking->ties / (all * (all - 1)));
    return variance > 0 ? erfc(distance / sqrt(2 * variance)) / 2 : 1;
}

double sample_mann_whitney(const struct sample *a, const struct sample *b)
{
    struct ranking ranking = rank(a, b);
    size_t all = a->count + b->count;
    double tail = all <= MOST_EXACT ? exact_tail(&ranking, a->count, all)
                                    : normal_tail(&ranking, (double)a->count, (double)b->count);
    return fmin(1, 2 * tail);
}

double sample_least_p(size_t a_count, size_t b_count)
{
    double orders = 1;
    for (size_t i = 1; i <= a_count; i++)
        orders *= (double)(b_count + i) / (double)i;
    return 2 / orders;
}

bool sample_is_testable(size_t a_count, size_t b_count)
{
    return a_count > 1 && b_count > 1 && sample_least_p(a_count, b_count) < SIGNIFICANCE;
}

struct change sample_change(const struct sample *baseline, const struct sample *other)
{
    if (baseline->count == 0 || other->count == 0)
        return (struct change){VERDICT_ABSENT, NAN, NAN, NAN};
    double from = sample_median(baseline), amount = sample_median(other) - from;
    struct change change = {VERDICT_UNTESTED, amount, 0, NAN};
    if (amount != 0)
        change.fraction = from > 0 ? amount / from : INFINITY;
    if (sample_is_testable(baseline->count, other->count)) {
        change.p = sample_mann_whitney(baseline, other);
        change.verdict = change.p < SIGNIFICANCE ? VERDICT_SIGNIFICANT : VERDICT_NOISE;
    }
    return change;
}
