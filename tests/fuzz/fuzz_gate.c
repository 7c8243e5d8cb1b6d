/* Tries the input as a --fail-if rule, and then on a run that is compared with itself. */
#include "cli/compare/gate.h"
#include "fuzz.h"

#include <math.h>

const char *const fuzz_words[] = {"cudaMalloc.p99",
                                  "cudaFree.count",
                                  "pool.hit_rate",
                                  "run.wall",
                                  "pool.",
                                  "a<b>.max",
                                  ".",
                                  ">",
                                  ">+",
                                  "<-",
                                  ">=",
                                  "10%",
                                  "0",
                                  "1.5ms",
                                  "7",
                                  "1G",
                                  " ",
                                  "99999999999999999999",
                                  NULL};

static const struct comparison *twins(void)
{
    static struct comparison comparison;
    if (comparison.sides)
        return &comparison;
    struct record run = {.report.pool = {.requests = 4, .hits = 3}};
    record_set_process(
        &run, &(struct report_process){.host = "", .job = "", .command = "", .wall_ns = 9});
    struct histogram *histogram = &rows_get(&run.calls, "cudaMalloc", "allocate")->histogram;
    *histogram =
        (struct histogram){.count = 1, .total_ns = 5, .min_ns = 5, .max_ns = 5, .buckets[5] = 1};
    comparison_init(&comparison, (char *[]){"a", "b"}, 2);
    for (size_t side = 0; side < 2; side++)
        PROPERTY(comparison_add_run(&comparison, side, &run, "run"));
    comparison_finish(&comparison);
    record_free(&run);
    return &comparison;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *rule = fuzz_string(data, size), *words = NULL;
    struct problem problem = {""};
    struct gate gate;
    if (gate_parse(rule, &gate, &problem) && gate_applies(&gate, twins(), &problem)) {
        bool fails = gate_fails(&gate, twins(), 1, &words);
        bool needs_a_change =
            gate.basis != GATE_VALUE && (gate.above ? gate.limit > 0 : gate.limit < 0);
        PROPERTY(isfinite(gate.limit) && words[0]);
        PROPERTY(!(fails && needs_a_change));
    } else {
        PROPERTY(problem.text[0]);
    }
    gate_free(&gate);
    free(words);
    free(rule);
    return 0;
}
