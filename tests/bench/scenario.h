// A scenario is a task for each of its threads. A task sets up when it is made, does a small
// amount of work in each step, and gives all its memory back when it is destroyed.
#ifndef BENCH_SCENARIO_H
#define BENCH_SCENARIO_H

#include "allocator.h"

#include <functional>

struct Task {
    virtual ~Task() = default;

    // Returns the units done: allocate and free pairs, column items, or launches.
    virtual unsigned step() = 0;
};

struct Scenario {
    const char *name;
    unsigned threads;
    std::function<Task *(Allocator &, unsigned worker)> make_task;
};

const Scenario *find_scenario(const std::string &name);

// Creates what scenarios share and loads their kernels, so that no allocator is charged for it.
void prepare_scenarios();

#endif
